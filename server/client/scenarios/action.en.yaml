# Getting started resets the ladder.
task: brush teeth
language: en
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
  - say: Fine, I'm getting up now
    signal: action
    tone: friendly
    count: 0
    log: [action_detected, "Tone reset: Tough love → Friendly opening"]
