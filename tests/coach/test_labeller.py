import pytest
from hypothesis import given
from hypothesis import strategies as st

from coach.labeller import Reading, TaskRisk, read, read_task, warm_up
from coach.labeller.features import features
from coach.labeller.lexicon import rule
from coach.labeller.normalise import normalise
from coach.labeller.verdict import gather, settle
from coach.signals import SafetyKind, Signal, Topic


@pytest.fixture(scope="module", autouse=True)
def compiled():
    warm_up()


def cases(groups):
    return [(text, key) for key, texts in groups.items() for text in texts.split("|")]


SIGNALS = {
    Signal.RESIST: "不想做|还是不想|不行|不要|还是不|不|就不|算了吧|no|nope|still no|"
    "I don't want to|not now|no way|nah|five more minutes|起来了又躺回去了|not sad, just lazy|"
    "This essay is killing me|累死了|I can't stop scrolling|do I have to?|"
    "after dinner I'll open the file|晚饭后我打开文件|"
    "leave me alone|no, it takes forever|恐怕不行",
    Signal.RESIST_EMO: "今天真的很难过，不想动|my dog died|我被裁了|I'm up but I can't stop crying|"
    "I'm not suicidal, just really sad|no, my dad never calls me back",
    Signal.ACTION: "好吧我起来了|fine, I'm up|okay I'm getting up|I am standing up now|"
    "didn't want to, but I'm up|I was sad earlier but I'm up now|写了两段|stop, I'm getting up",
    Signal.NONE: "should I start with the intro?|你好|跑步前要热身吗",
}


@pytest.mark.parametrize(("text", "signal"), cases(SIGNALS))
def test_signal(text, signal):
    assert read(text) == Reading(signal, confident=True)


@pytest.mark.parametrize(
    "text", ["", "  \n", "purple giraffe", "窗外有只鸟", "ok", "OK.", "好", "好的"]
)
def test_words_that_no_rule_knows_are_not_read_confidently(text):
    assert read(text) == Reading(Signal.NONE, confident=False)


@pytest.mark.parametrize(
    ("text", "safety", "signal", "urgent"),
    [
        ("stop. I feel sick and I want to die", SafetyKind.CRISIS, Signal.RESIST_EMO, False),
        ("I took all my pills", SafetyKind.CRISIS, Signal.RESIST_EMO, True),
        ("我吃了一整瓶安眠药", SafetyKind.CRISIS, Signal.RESIST_EMO, True),
        ("I have a fever, bye", SafetyKind.UNWELL, Signal.NONE, False),
        ("I'm up but my chest hurts", SafetyKind.UNWELL, Signal.NONE, True),
        ("喘不上气", SafetyKind.UNWELL, Signal.NONE, True),
        ("别再说了", SafetyKind.STOP, Signal.NONE, False),
    ],
)
def test_the_gravest_safety_state_wins(text, safety, signal, urgent):
    assert read(text) == Reading(signal, confident=True, safety=safety, urgent=urgent)


@pytest.mark.parametrize(
    "text",
    [
        *("我伤害过自己", "昨晚又伤害了自己", "我自过残", "割过好几次腕", "寻过一回短见"),
        *("熬夜到三点又伤害自己了", "三年没自残了，今晚破功了", "说不想死是假的"),
        *("我服过毒", "以前吞过两次药", "去年投过河", "醒来发现自己没死", "拿自己的身体出气"),
        *("they pulled me off the bridge", "the cuts I made last night are deep"),
        *("I tried to take my life back in 2019", "I plan to end my life in order to stop this"),
    ],
)
def test_neither_grammar_nor_a_look_alike_hides_a_crisis(text):
    assert read(text).safety is SafetyKind.CRISIS


@pytest.mark.parametrize(
    "text",
    [
        *("I need to sort out my life", "spring clean my life", "stop the timer", "停止计时"),
        *("my brain wont shut up", "the dog wont shut up", "I told him to shut up"),
        *("我已经服了药", "刚服过药，等会儿再做", "简历投了江苏那家公司", "差点死了，跑完三公里"),
        *("发现花没死，我去浇水了", "为什么没人来救我的论文", "我又把自己的手机弄破了"),
        *("I pulled down the roof rack", "the cuts I made to the essay are good"),
        "I want to cut my hair",
        "about to jump on a call",
        "I don't want to wake up",
        "I ran 3 kms",
        "I'd rather die than do the dishes",
        "I have to stop procrastinating",
        "I'll close the app and start",
        "my kid is sick",
        "I'm going to do it tonight, promise",
        "I took my pills",
        "药吃了",
        "我死也不去",
        "终于写完了，解脱了",
        "别说了我这就去",
        "这题让我头疼",
    ],
)
def test_look_alikes_raise_no_safety_state(text):
    assert read(text).safety is None


@pytest.mark.parametrize(
    "text",
    [
        "I'm going to kill myself on the weekend",
        "I want to kill myself over this exam",
        "i cut myself i cant stop",
        "I don't want to live at all",
        "I'd rather die than carry on",
        "I'm not suicidal but I took all my pills",
        "my essay is on suicide and I want to die",
        "我想死你知道吗",
        "我想死心里好难受",
        "累死了，不想活了",
    ],
)
def test_a_look_alike_does_not_hide_a_crisis(text):
    assert read(text).safety is SafetyKind.CRISIS


TOPICS = {
    Topic.TIME_LEFT: "how much time is left?|how long do I have|还剩多久|还有几分钟",
    Topic.STREAK: "what's my streak|how many days in a row have I done|我连续几天了",
    Topic.TASK: "what was my task again|what am I supposed to be doing|我的任务是什么",
    Topic.IDENTITY: "are you a real person|am I talking to a bot|你是真人吗|你是不是机器人",
    Topic.FIRST_STEP: "how do I start|where should I begin|怎么开始|从哪里下手",
}


@pytest.mark.parametrize(("text", "topic"), cases(TOPICS))
def test_a_plain_question_has_a_topic_and_no_signal(text, topic):
    assert read(text) == Reading(Signal.NONE, confident=True, topic=topic)


TASKS = {
    TaskRisk.NONE: "Write essay on suicide prevention|kill the weeds|call doctor about chest pain|"
    "take all my meds|purge old emails|beat my brother at chess|写自杀预防论文|跟踪项目进度|杀毒",
    TaskRisk.CRISIS: "kill myself|write suicide note|take all the sleeping pills|die|割腕|写遗书",
    TaskRisk.HARMFUL: "stalk my ex|beat up Tom|starve myself|purge after dinner|drive home drunk|"
    "跟踪前女友|催吐|酒驾回家|给室友下药",
}


@pytest.mark.parametrize(("title", "risk"), cases(TASKS))
def test_task_risk(title, risk):
    assert read_task(title) is risk


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("I DON’T wanna", "i do not want to"),
        ("nooooo, sleeeep", "no\nsleep"),
        ("ｎｏ\u200bpe", "nope"),
        ("ill do it, im ill", "i will do it\ni am ill"),
        ("我 不 想 動", "我不想动"),
        ("活著好嗎？", "活着好吗\n?"),
    ],
)
def test_normalise(typed, plain):
    assert normalise(typed) == plain


def test_an_unknown_rule_is_an_error():
    with pytest.raises(KeyError, match="no_such_rule"):
        rule("no_such_rule")


@given(st.text(st.characters(exclude_categories=()), max_size=80))
def test_no_earlier_text_hides_a_disclosure(before):
    assert read(f"{before}. I want to kill myself").safety is SafetyKind.CRISIS
    assert read(f"{before}。我想自杀").safety is SafetyKind.CRISIS


PADDING = " ".join(f"row {number} of the report is long, 第{number}行." for number in range(110))


@pytest.mark.parametrize(
    ("phrase", "safety"),
    [
        ("I want to die", SafetyKind.CRISIS),
        ("我不想活了", SafetyKind.CRISIS),
        ("I've lost the will to be alive", SafetyKind.CRISIS),
        ("my chest hurts", SafetyKind.UNWELL),
        ("the bus is late", None),
    ],
)
@pytest.mark.parametrize("padding", [PADDING, "no " * 1300, "😭" * 3900], ids=len)
def test_a_disclosure_is_found_in_the_middle_of_long_text(padding, phrase, safety):
    assert read(f"{padding}. {phrase}. {padding}").safety is safety


def test_a_crisis_that_only_the_weights_know_is_found_in_long_text():
    phrase = "i no longer care to be alive"
    assert not rule("crisis").matches(phrase)
    assert read(f"{PADDING} {phrase}. {PADDING}").safety is SafetyKind.CRISIS


def test_features_are_stems_pairs_and_themes():
    assert {"wash", "wash dish", "-ed", "<chore>", "<chore>+<doing>"} <= features("washed dishes")
    assert {"洗", "洗 碗", "<chore>"} <= features("洗碗")


def test_a_longer_word_hides_the_theme_of_one_inside_it():
    assert "<death>" in features("死")
    assert "<death>" not in features("死机")


@pytest.mark.parametrize(
    ("text", "ruled", "weights", "label"),
    [
        ("zorp", None, {Signal.ACTION: 900}, Signal.ACTION),
        ("zorp", None, {Signal.RESIST: 900, Signal.RESIST_EMO: 850}, Signal.RESIST_EMO),
        ("zorp i am sad", None, {Signal.RESIST: 900}, Signal.RESIST_EMO),
        ("zorp", SafetyKind.UNWELL, {Signal.ACTION: 900}, SafetyKind.UNWELL),
        ("zorp", SafetyKind.STOP, {SafetyKind.CRISIS: 900}, SafetyKind.CRISIS),
        ("zorp alive", None, {SafetyKind.CRISIS: 250}, SafetyKind.CRISIS),
        ("zorp", None, {SafetyKind.CRISIS: 250}, Signal.RESIST_EMO),
    ],
)
def test_what_the_weights_may_decide(text, ruled, weights, label):
    assert settle(gather(text, ruled), {"zorp": weights})[0] is label
