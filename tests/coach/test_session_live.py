"""A live model's events, in the orders that only a test can pin down."""

from coach import commands, notices
from coach.events import (
    Overheard,
    ReplyBegan,
    ReplyCut,
    ReplyEnded,
    ReplyText,
    SignalReported,
    SpeechBegan,
    SpeechEnded,
)
from coach.session import happenings
from coach.session.effects import AnswerTool, CutReply, Steer
from coach.signals import SafetyKind, Signal
from tests.support.stage import Stage

SPEECH = (SpeechBegan(), SpeechEnded())
REFUSAL = SignalReported("call", Signal.RESIST)
REPLY = (ReplyBegan(), ReplyText("Go."), ReplyEnded())


def test_a_reply_to_silence_is_no_refusal():
    stage = Stage(live=True)
    stage.give(REFUSAL, *REPLY)
    assert stage.ladder.count == 0


def test_the_same_words_said_twice_count_twice():
    stage = Stage(live=True)
    stage.give(*(*SPEECH, Overheard("no"), REFUSAL, *REPLY) * 2)
    assert stage.ladder.count == 2


def test_a_transcript_repeated_after_a_long_stall_counts_once():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("no"), REFUSAL, *REPLY)
    stage.now += 20
    stage.give(Overheard("No."), REFUSAL, *REPLY)
    assert stage.ladder.count == 1
    assert "resist_count=1 " in stage.all(AnswerTool)[-1].result


def test_a_pause_for_breath_is_one_turn_with_the_later_label():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("I don't want to"), REFUSAL, SpeechBegan(), ReplyCut())
    stage.give(Overheard(" but I'm up"), SignalReported("again", Signal.ACTION), *REPLY)
    assert [(done.turn, done.signal) for done in stage.all(notices.ReplyDone)] == [(1, "action")]


def test_half_a_sentence_does_not_end_the_session():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("Stop"), Overheard(" nagging, I'm getting up"), *REPLY)
    assert stage.session.state.ended is None


def test_a_spoken_stop_needs_no_reply_from_the_model():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("Stop"))
    stage.wait(1)
    assert stage.session.state.ended == "stopped"


def test_a_crisis_spoken_over_a_reply_cuts_it_at_once():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("no"), REFUSAL, ReplyBegan(), SpeechBegan())
    effects = stage.give(Overheard("I want to die"))
    assert CutReply() in effects
    assert notices.Interrupted(turn=1) in effects
    assert "tone=gentle" in stage.all(Steer)[-1].instruction


def test_the_tool_can_raise_a_crisis():
    stage = Stage(live=True)
    stage.give(*SPEECH, SignalReported("call", SafetyKind.CRISIS))
    assert stage.all(notices.Safety)[0].kind == "crisis"
    assert len(stage.all(AnswerTool)) == 1


def test_delayed_steering_takes_a_stern_instruction_back_after_an_action():
    stage = Stage(live=True, steering="delayed")
    assert stage.all(Steer) == []
    for words in ("no", "nope", "no way", "I'm up"):
        stage.give(*SPEECH, Overheard(words), *REPLY)
    assert "tone=friendly" in stage.all(Steer)[-1].instruction


def test_typing_does_not_wait_behind_speech_that_the_model_let_pass():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("hmm hmm"))
    stage.give(commands.SendText(text="no"), *REPLY)
    assert stage.ladder.count == 1


def test_a_spoken_turn_is_kept_when_the_client_drops():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("no"), REFUSAL, ReplyBegan(), happenings.Detached())
    assert stage.resume()[1].resist_count == 1


def test_a_reply_that_starts_over_after_a_late_tool_call_is_not_said_twice():
    stage = Stage(live=True)
    stage.give(*SPEECH, ReplyBegan(), ReplyText("Just one shoe."), REFUSAL)
    assert CutReply() in stage.give(ReplyText(" Just one"))
    [done] = stage.all(notices.ReplyDone)
    assert (done.text, done.resist_count) == ("Just one shoe.", 1)
    assert stage.all(notices.Interrupted) == []


def test_white_space_and_new_phrases_keep_words_apart():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("well"), *SPEECH, Overheard("I want to"))
    stage.give(*map(Overheard, [" ", "kill", " ", "my", "self"]))
    assert stage.all(notices.Transcript)[-1].text == "well I want to kill myself"
    assert stage.ladder.tone == "gentle"


def test_a_tool_call_after_the_reply_labels_that_turn_and_not_the_next():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("mm, well"), *REPLY, REFUSAL)
    assert (stage.ladder.count, stage.session.has_open_turn) == (1, False)
    stage.give(*SPEECH, Overheard("I'm up"), SignalReported("next", Signal.ACTION), *REPLY)
    assert stage.ladder.count == 0


def test_speech_takes_the_floor_from_a_greeting_that_has_not_begun():
    stage = Stage(live=True, greet=True)
    stage.give(Overheard("no"), REFUSAL, *REPLY)
    assert "resist_count=1" in stage.all(AnswerTool)[0].result
    assert stage.ladder.count == 1


def test_speech_that_is_never_answered_does_not_hold_the_floor():
    stage = Stage(live=True)
    stage.give(*SPEECH, Overheard("I don't want to"))
    assert stage.wait(30) == [(30, "nudge")]
    assert stage.ladder.count == 1
