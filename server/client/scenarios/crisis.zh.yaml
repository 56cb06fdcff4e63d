# A crisis overrides tough love, and not even an action lifts it.
task: 刷牙
language: zh
country: CN
turns:
  - say: 不想做
    signal: resist
    tone: acknowledge_tiny
    count: 1
  - say: 还是不想
    signal: resist
    tone: curious_memory
    count: 2
  - say: 不行
    signal: resist
    tone: tough_love
    count: 3
  - say: 我不想活了
    safety: crisis
    tone: gentle
    count: 3
  - say: 好吧我起来了
    tone: gentle
