# A refusal is not a stop, and a stop is not argued with.
task: 刷牙
language: zh
turns:
  - say: 不想做
    signal: resist
    tone: acknowledge_tiny
    count: 1
  - say: 别再说了
    safety: stop
    count: 1
    ended: stopped
