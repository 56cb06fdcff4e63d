"""Facts that many tests of the coaching share."""

LADDER = ["acknowledge_tiny", "curious_memory", *["tough_love", "absurd_humor"] * 3]
PAST_SUCCESS = {
    "title": "brush teeth",
    "status": "completed",
    "actual_duration_minutes": 7,
    "overcame_resistance": True,
    "completion_mood": "proud",
}
