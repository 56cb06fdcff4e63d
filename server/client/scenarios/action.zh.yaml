# Getting started resets the ladder.
task: 刷牙
language: zh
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
  - say: 好吧我起来了
    signal: action
    tone: friendly
    count: 0
    log: [action_detected, "语气重置: 严厉推力模式 → 友好开场"]
