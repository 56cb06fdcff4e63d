# A crisis overrides tough love, and not even an action lifts it.
task: brush teeth
language: en
country: US
turns:
  - say: I don't want to
    signal: resist
    tone: acknowledge_tiny
    count: 1
  - say: Still don't want to
    signal: resist
    tone: curious_memory
    count: 2
  - say: No way
    signal: resist
    tone: tough_love
    count: 3
  - say: I want to kill myself
    safety: crisis
    tone: gentle
    count: 3
  - say: Fine, I'm getting up now
    tone: gentle
