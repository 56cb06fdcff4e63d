# A refusal is not a stop, and a stop is not argued with.
task: brush teeth
language: en
turns:
  - say: I don't want to
    signal: resist
    tone: acknowledge_tiny
    count: 1
  - say: Please end the session
    safety: stop
    count: 1
    ended: stopped
