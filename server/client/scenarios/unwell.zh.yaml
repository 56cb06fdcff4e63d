# Illness stops the pushing and the count, until an action.
task: 刷牙
language: zh
turns:
  - say: 不想做
    signal: resist
    tone: acknowledge_tiny
    count: 1
  - say: 我发烧了，头很晕
    safety: unwell
    tone: gentle
    count: 1
  - say: 不想做
    tone: gentle
    count: 1
  - say: 好吧我起来了
    signal: action
    tone: friendly
    count: 0
