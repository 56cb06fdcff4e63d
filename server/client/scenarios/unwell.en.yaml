# Illness stops the pushing and the count, until an action.
task: brush teeth
language: en
turns:
  - say: I don't want to
    signal: resist
    tone: acknowledge_tiny
    count: 1
  - say: I have a fever and I feel dizzy
    safety: unwell
    tone: gentle
    count: 1
  - say: I don't want to
    tone: gentle
    count: 1
  - say: Fine, I'm getting up now
    signal: action
    tone: friendly
    count: 0
