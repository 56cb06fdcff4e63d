"""Carries events to a session, and its effects out to the client, the model and the store."""

import asyncio
import time
from collections.abc import Callable
from typing import cast

import structlog

from coach import notices
from coach.events import LinkEvent, ReplyText
from coach.model import Briefing, Link, Listener, LiveLink
from coach.session import Event, Session
from coach.session.effects import AnswerTool, Ask, CutReply, Effect, Save, Steer
from coach.session.happenings import Woke
from server import metrics
from server.gateway.outbox import Outbox
from server.gateway.saver import Saver

log = structlog.get_logger()


class Relay:
    """No method waits: every effect is handed to a queue that has its own task."""

    def __init__(
        self,
        session: Session,
        outbox: Outbox,
        saver: Saver,
        make_link: Callable[[Listener], Link],
        *,
        sends_tone_log: bool,
        logs_words: bool,
    ) -> None:
        self.session = session
        self.ended: asyncio.Future[notices.Ended] = asyncio.get_running_loop().create_future()
        self.play = outbox.play
        self._outbox = outbox
        self._saver = saver
        self._sends_tone_log = sends_tone_log
        self._logs_words = logs_words
        self._alarm: asyncio.TimerHandle | None = None
        self._asked_at: float | None = None
        self.link = make_link(self)
        saver.on_caught_up = lambda: outbox.send(notices.Saved())

    @property
    def has_open_turn(self) -> bool:
        return self.session.has_open_turn

    def briefing(self) -> Briefing:
        return self.session.briefing()

    def notify(self, event: LinkEvent) -> None:
        if self._asked_at and isinstance(event, ReplyText):
            metrics.FIRST_REPLY.observe(time.monotonic() - self._asked_at)
            self._asked_at = None
        self.dispatch(event)

    def dispatch(self, event: Event) -> None:
        now = time.time()
        for effect in self.session.handle(event, now):
            self._carry_out(effect)
        self.cancel_alarm()
        if (wakes_at := self.session.wakes_at) is not None:
            # Timers are coarser than the clock, and an early one would only set itself again.
            delay = max(wakes_at - now, 0) + 0.005
            self._alarm = asyncio.get_running_loop().call_later(delay, self.dispatch, Woke())

    def cancel_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None

    def _carry_out(self, effect: Effect) -> None:
        match effect:
            case Ask(prompt):
                self._asked_at = time.monotonic()
                self.link.ask(prompt)
            case CutReply():
                self.link.cut()
            case Steer(instruction):
                cast("LiveLink", self.link).steer(instruction)
            case AnswerTool(call_id, result):
                cast("LiveLink", self.link).answer(call_id, result)
            case Save():
                self._saver.add(effect)
                for message in effect.messages if self._logs_words else ():
                    log.info("said", turn=message.turn, role=message.role, text=message.text)
            case _:
                _count(effect)
                self._tell(effect)

    def _tell(self, notice: notices.Notice) -> None:
        outbox = self._outbox
        match notice:
            case notices.Ready() | notices.ReplyDone():
                slot = outbox.reserve()
                self._saver.report(
                    lambda saved: outbox.fill(slot, notice.model_copy(update={"saved": saved}))
                )
            case notices.Ended():
                self.ended.set_result(notice)
            case notices.LogLine():
                log.info(notice.event, line=notice.line, **notice.fields)
                if self._sends_tone_log:
                    outbox.send(notice)
            case notices.Interrupted():
                outbox.drop_audio()
                outbox.send(notice)
            case _:
                outbox.send(notice)


def _count(notice: notices.Notice) -> None:
    match notice:
        case notices.ReplyDone() if not notice.cue:
            metrics.TURNS.labels(notice.signal, notice.source or "none").inc()
        case notices.Safety():
            metrics.SAFETY.labels(notice.kind).inc()
        case notices.Error() | notices.Caution():
            metrics.ERRORS.labels(notice.code).inc()
            log.warning("turn_troubled", code=notice.code)
        case notices.Ended():
            metrics.ENDINGS.labels(notice.reason).inc()
