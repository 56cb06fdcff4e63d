"""Turns, interrupts, failures, drops and resumes, interleaved at random."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from coach import commands, events, notices
from coach.session import happenings
from coach.session.effects import Ask, CutReply
from coach.signals import Signal
from tests.support.stage import Stage

WORDS = {"I don't want to": Signal.RESIST, "I'm up": Signal.ACTION, "what is this?": Signal.NONE}


class TypedSession(RuleBasedStateMachine):
    """The oracle is a client: it knows only what it sent and what it was told."""

    live = False

    def __init__(self):
        super().__init__()
        self.stage = Stage(live=self.live)
        self.sent, self.owed, self.counted = {}, [], {}
        self.count, self.read, self.is_asked = 0, 0, False

    def send(self, turn_id):
        self.owed.append(turn_id)
        self.stage.give(commands.SendText(text=self.sent[turn_id], id=turn_id))

    @rule(words=st.sampled_from(list(WORDS)))
    def type_a_turn(self, words):
        self.sent[turn_id := str(len(self.sent))] = words
        self.send(turn_id)

    @precondition(lambda self: self.sent)
    @rule(data=st.data())
    def resend(self, data):
        self.send(data.draw(st.sampled_from(list(self.sent))))

    @precondition(lambda self: self.is_asked)
    @rule(voiced=st.booleans())
    def stream_some(self, voiced):
        self.stage.give(events.ReplyBegan() if voiced else events.ReplyText("Go "))

    @precondition(lambda self: self.is_asked)
    @rule(
        end=st.sampled_from([events.ReplyEnded(), events.ReplyCut(), events.ReplyFailed("x", "")])
    )
    def end_the_reply(self, end):
        self.is_asked = False
        self.stage.give(end)

    @rule()
    def interrupt(self):
        self.stage.give(commands.Interrupt())

    @rule(seconds=st.sampled_from([1, 40, 200]))
    def time_passes(self, seconds):
        self.stage.now += seconds
        self.stage.give(happenings.Woke())

    @rule()
    def drop_and_resume(self):
        self.stage.give(happenings.Detached())
        self.stage.resume()
        unanswered, self.owed, self.is_asked = self.owed, [], False
        for turn_id in unanswered:
            self.send(turn_id)

    @invariant()
    def each_turn_counts_once_and_is_answered_once(self):
        for effect in self.stage.effects[self.read :]:
            if isinstance(effect, Ask | CutReply):
                assert not (self.is_asked and isinstance(effect, Ask))
                self.is_asked = isinstance(effect, Ask)
            elif isinstance(effect, notices.ReplyDone | notices.Error) and effect.id:
                self.owed.remove(effect.id)
                if isinstance(effect, notices.ReplyDone):
                    self.note_done(effect)
        self.read = len(self.stage.effects)
        assert self.stage.ladder.count == self.count
        assert self.is_asked or not self.owed
        keys = [(message.turn, message.role) for message in self.stage.saved("messages")]
        assert len(keys) == len(set(keys))

    def note_done(self, done):
        if done.id not in self.counted:
            signal = WORDS[self.sent[done.id]]
            self.count = 0 if signal is Signal.ACTION else self.count + (signal is Signal.RESIST)
        assert self.counted.setdefault(done.id, done.turn) == done.turn


class VoiceSession(TypedSession):
    live = True

    @precondition(lambda self: not self.is_asked)
    @rule(
        calls=st.integers(1, 2),
        transcript_at=st.sampled_from([0, 2, 9, None]),
        ending=st.sampled_from([events.ReplyEnded(), events.ReplyCut(), commands.Interrupt()]),
        restarts=st.booleans(),
    )
    def refuse_aloud(self, calls, transcript_at, ending, restarts):
        reply = [*[events.SignalReported("c", Signal.RESIST)] * calls, events.ReplyBegan(), ending]
        heard = list(reply)
        if transcript_at is not None:
            heard.insert(transcript_at, events.Overheard("no"))
        self.stage.give(events.SpeechBegan(), events.SpeechEnded(), *heard, *reply * restarts)
        self.count += 1


TestTypedSession, TestVoiceSession = TypedSession.TestCase, VoiceSession.TestCase
TestTypedSession.settings = TestVoiceSession.settings = settings(
    max_examples=150, stateful_step_count=30
)
