"""What `TextPlay` makes of replies. All of those here are model-written."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solitaire_env import SolitaireEnv
from solitaire_env._replies.answers import split_reply
from solitaire_env._replies.move_words import named_by_answer
from solitaire_env.wrappers import TextPlay
from support.positions import built

# Its legal moves are draw, t0>t6, t2>t1 and t3>f.
KLONDIKE = ("klondike", "moves", {"deal": 2000003})
# Choice 1 is t0>c0, 4 is t3>c0, 5 is t4>f (moves AS), and there are 11.
FREECELL = ("freecell", "progress", {"deal": 2000003})


def step(start, reply, strict=False):
    game, actions, options = start
    env = TextPlay(SolitaireEnv(game, actions=actions), strict=strict)
    env.reset(options=options)
    prompt, _, _, _, info = env.step(reply)
    assert bool(info["moves"]) != bool(info["reason"]) and prompt in env.observation_space
    return info


def played(start, reply, strict=False):
    return [None, *step(start, reply, strict)["moves"]][-1]


def at(game, actions="moves"):
    return game.rules, actions, {"position": game.position()}


def test_the_recorded_replies(peer_cases):
    cases = [json.loads(line) for line in (peer_cases / "replies.jsonl").read_text().splitlines()]
    assert len(cases) > 30
    for case in cases:
        for strict in (False, True):
            move = played((case["game"], case["actions"], {"deal": case["deal"]}), case["reply"], strict)
            assert move == case["expected"] or (case["may_refuse"] and move is None), case["reply"]


FORMS = [
    *("Move: @", "move:@", "MOVE : @", "Answer: @", "Action: @", "Choice: @", "Final answer: @", "My move: @."),
    *(
        "The answer is: @",
        "Here is my move: @",
        "So, Move: @",
        "It is free and useful, Move: @",
        "Nothing else helps, so my final move: @",
        "Move = @",
    ),
    *("**Move:** `@`", "**Move**: **@**", "_Move: @_", "- Move: @", "> Move: @", "### Move: @", "<b>Move:</b> @"),
    *("The ace goes up so I say Move: @", "All that leads to **Answer:** @", "Move:\n\u2022 @", "Move:\n+ @"),
    *("Move:\n@", "Move:\r\n\r\n@\r\n", "## Final Answer\n\n@", "Move:\n```text\n@\n```", "```\nMove: @\n```"),
    *(
        'Move: "@"',
        "Move: [@]",
        "Move: (@)",
        "Move: $@$",
        "Move\uff1a@\u3002",
        "Move:&nbsp;@",
        "Move:\u200b @<|im_end|>",
    ),
    *("<answer>@</answer>", "<move> @ </move>", "<ACTION>\n@\n</ACTION>", "<final_answer>@</final_answer>"),
    *("<answer>@", "&lt;answer&gt;@&lt;/answer&gt;", "<answer>Move: @</answer>", "Answer: Move: @"),
    *(
        r"\boxed{@}",
        r"$$\boxed{\text{@}}$$",
        r"The final answer is \(\boxed{\texttt{\textbf{@}}}\).",
        r"Move: \boxed{@}",
    ),
    *('{"move": "@"}', "{'action': '@',}", '```json\n{\n  "best_move": "@"\n}\n```', '{"answer": ["@"]}'),
    *('{"why": "Move: draw {or 1}", "move": "@", "then": "Move: draw"}', '{"action": "move", "move": "@"}'),
    *('{"move": "@", "others": [{"move": "draw"}, {"move": 1}]}', '{"move": "@", "reason": "It fre'),
    *("Move: @ (it frees a card)", "Move: @ - the ace goes up", "Move: @ because 1 draw can wait", "Move: I play @"),
    *(
        "Move: @. Later t0>t6 or 4 may follow.",
        "Move: @, not draw",
        "Move: @ \u2705",
        "Move: @ -- ace",
        "Move: @ Reason: ace",
        "Move: ~~draw~~ @",
        "Move: @ (0.25, 0.75)",
    ),
]


@pytest.mark.parametrize("form", FORMS)
def test_an_explicit_answer_decides(form):
    for around in ("{}", "I could draw, or play t0>t6, which is choice 1.\n{}"):
        for strict in (False, True):
            assert played(KLONDIKE, around.format(form.replace("@", "t3>f")), strict) == "t3>f"
            assert played(FREECELL, around.format(form.replace("@", "5")), strict) == "t4>f"


@pytest.mark.parametrize("form", FORMS)
def test_an_answer_that_cannot_be_read_never_falls_back(form):
    for earlier in ("I play {}.\n", "Move: {}\n"):
        assert played(KLONDIKE, earlier.format("draw") + form.replace("@", "the ace")) is None
        assert played(FREECELL, earlier.format("1") + form.replace("@", "4\u2665")) is None


@pytest.mark.parametrize(
    "spelling",
    [
        *("t3>f", "T3 > F", "t3->f", "t3 => f", "t3 \u2192 f", "t3 \u27a1\ufe0f f", "t3 &gt; f", "t3&#62;f", r"t3\>f"),
        *(
            "`t3>f`",
            "**t3>f**.",
            "```\nt3>f\n```",
            r"$t_3 \to f$",
            r"t_{3} \rightarrow \text{f}",
            "\uff543\uff1e\uff46",
        ),
        *("pile 3 to the foundation", "tableau 3 -> home", "column 3 to foundation", "t3>fx1", "t3>f (1 card)"),
    ],
)
def test_a_reply_that_is_only_the_move_is_explicit(spelling):
    assert played(KLONDIKE, spelling, strict=True) == played(KLONDIKE, f"Move: {spelling}", strict=True) == "t3>f"


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("Move: t0>t6\nWait, that is weak.\nMove: t3>f", "t3>f"),
        ("Move: t0>t6\nThat gains little, so let me change it.\nMove: t3>f", "t3>f"),
        ("Move: t0>t6, no wait. Move: t3>f", "t3>f"),
        ("Move: t0>t6\nFinal answer: t3>f", "t3>f"),
        ("Move: t0>t6\nCorrected move: t3>f", "t3>f"),
        ("<answer>draw</answer> That is weak. <answer>t3>f</answer>", "t3>f"),
        ("Move: t3>f\n\\boxed{T3 \\to F}", "t3>f"),
        ("Answer: The ace should go up.\nMove: t3>f", "t3>f"),
        ("Move: t3>f\nAlternative move: draw\nNext move: t0>t6", "t3>f"),
        ("Move: t3>f\nWhy this move: a draw can wait.", "t3>f"),
        ("Move: t3>f\nThen draw.", "t3>f"),
        ('Move: t3>f\nYou asked me to end with "Move:" and one move.', "t3>f"),
        ("Move: t0>t6\nNo, that is weak.\nMove: t3>f\nThe ace goes up.", "t3>f"),
        ("One possible move: t0>t6\nLast move: draw\nMove: t3>f", "t3>f"),
        ("Move: t3>f\nMove: draw", None),
        ("Move: t3>f\nRunner-up:\nMove: draw", None),
        ("Plan A\nMove: t3>f\nGood.\nPlan B\nMove: draw\nSlow.\nI pick A.", None),
        ("1. Move: t3>f\n2. Move: draw", None),
        ("Move: t3>f\nAnd after that:\nMove: draw", None),
        ("Move: t3>f\nAlternatively:\nMove: draw", None),
        ("Move: t3>f\nIf that is illegal, Move: draw", None),
        ("Move: t0>t6\nThat is weak and I prefer this move: t3>f", None),
        ("<move>t3>f</move><move>draw</move>", None),
        (r"\boxed{t3>f} or \boxed{draw}", None),
        (r"\boxed{t3>f} or draw", None),
        ('{"move": "t3>f", "move": "draw"}', None),
        ('[{"move": "t3>f", "score": 9}, {"move": "draw", "score": 1}]', None),
        ("Move: t0>t6\nWait, that is weak.", None),
        ("Move: t0>t6. Actually, t3>f is better.", None),
    ],
)
def test_of_several_answers_the_last_decides_unless_they_are_a_list(reply, move):
    assert played(KLONDIKE, reply) == move


@pytest.mark.parametrize(
    "reply",
    [
        *("Move: not draw", "Move: draw?", "Move: maybe draw", "Move: draw is bad", "Move: anything but draw"),
        *("Move: draw or t3>f", "Move: draw / t3>f", "Move: draw, t3>f", "Move: draw (or t3>f)", "Move: t0>t6>t1"),
        *("Move: t3>f then draw", "Move: t3>f (ace up), draw (next)", "Move: draw, but t3>f is better", "Move: 1"),
        *("Move:\n- draw\n- t3>f", "Move: draw if nothing fits", "Move: 3S from pile 2 to pile 1", "Move: withdraw"),
        *(
            "Bad move: draw",
            "Move: draw (bad)",
            "For example, Move: draw",
            "Never play this move: draw",
            "Possible move: draw",
            "A tempting but wrong answer: draw",
            "I won't give the answer: draw",
            "One answer: draw",
            "I could say Move: draw",
            "Otherwise, move: draw",
        ),
        *('{"rejected": {"move": "draw"}}', '{"reasoning": "draw"}', '{"move": null}\ndraw', '{"move": ""}\ndraw'),
        *(
            "<answer></answer>\ndraw",
            '<move from="t3" to="f"/>\ndraw',
            "draw\nMove:",
            "draw\nMove: t3>",
            "Move: t0>t6x",
        ),
        *(
            'draw {"move": "t0>t6',
            r"\boxed{t0>t6",
            "Move: t0>t6 is",
            "Move: t0>t6 and",
            '{"move": "draw"}\n{"move": "t3',
        ),
    ],
)
def test_a_doubtful_or_unfinished_answer_is_bad(reply):
    assert played(KLONDIKE, reply) is None


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("Nothing fits, so I think the best move is draw.", "draw"),
        ("I\u2019ll play t3>f.", "t3>f"),
        ("Okay, let's draw a card!", "draw"),
        ("t3>f is the best move.", "t3>f"),
        ("I move from pile 0 to pile 6 now.", "t0>t6"),
        ("I will play t2>t1, which uncovers a face-down card.", "t2>t1"),
        ("I choose t3>f. Yes: T3 > F", "t3>f"),
    ],
)
def test_plain_prose_counts_unless_strict(reply, move):
    assert (played(KLONDIKE, reply), played(KLONDIKE, reply, strict=True)) == (move, None)


@pytest.mark.parametrize(
    "reply",
    [
        *(
            "I won't draw.",
            "I can't draw",
            "No draw.",
            "There is no need to draw.",
            "Anything except draw",
            "\u274c draw",
        ),
        *("Draw is a mistake.", "I refuse to draw", "It is too early to draw.", "Skip draw", "Ich will nicht draw"),
        *("Here is what I will avoid.\ndraw", "draw. Just kidding.", "~~draw~~", "I play the ace rather than draw."),
        *("Maybe draw.", "I could draw.", "I might play t0>t6", "If I draw, I lose.", "draw...", "Should I draw"),
        *("Draw?", "Is draw the best move", "What about t0>t6?", "Last turn I played t0>t6.", "Next turn I will draw."),
        *("I play t3>f and then draw.", "t3>f or draw", "1. t3>f\n2. draw", "I move a card, draw", "Then draw."),
        *("t0>t6 is", "I will play t0>t6 because", "I will play t0>t6, so", "Let me try t0>t6 and see what"),
        *("It is a draw.", "This is Klondike Draw 3", "withdrawn", "I resign.", "The ace is best. Draw is good."),
    ],
)
def test_prose_that_could_rule_its_move_out_is_bad(reply):
    assert played(KLONDIKE, reply) is None


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        *((f"<{tag}>", f"</{tag}>") for tag in ("think", "Thinking", "thought", "reasoning", "scratchpad", "analysis")),
        *((f"<{tag}>", f"</{tag}>") for tag in ("reflection", "inner_monologue", "seed:think")),
        ('<think mode="deep">', "</think>"),
        ("&lt;think&gt;", "&lt;/think&gt;"),
        ("[THINK]", "[/THINK]"),
        ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|channel>thought\n", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
        ("Thinking...\n", "...done thinking."),
    ],
)
def test_thinking_never_counts(opening, closing):
    for thought in ("draw", "Hm.\nMove: draw\n", r"So \boxed{draw} <answer>draw</answer> {'move': 'draw'}"):
        for answer in ("t3>f", "Move: t3>f", "I play t3>f."):
            assert played(KLONDIKE, opening + thought + closing + answer) == "t3>f"
            assert played(KLONDIKE, thought + closing + answer) == "t3>f"
            if not opening[0].isalpha():  # the others mark thinking only where a reply starts
                assert played(KLONDIKE, answer + opening + thought) == "t3>f"
        for reply in (opening + thought + closing, opening + thought, thought + closing):
            assert played(KLONDIKE, reply) is None


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("Move: t3>f\n<think>Move: draw</think>", "t3>f"),
        ("<think>draw</think>Move: <think>t0>t6</think> t3>f", "t3>f"),
        ("<think>a <analysis>b</analysis>\nMove: draw", None),
        ("<think>a <think>b</think>\nMove: draw", None),
        ("<think>a</think>Move: draw</think>t3>f", "t3>f"),
        ("<|channel|>analysis<|message|>draw<|end|>t3>f<|end|>", "t3>f"),
        ("```thinking\nMove: draw\n```\nt3>f", "t3>f"),
        ("```thinking\nMove: draw", None),
        ("Here is my thought process:\nMove: draw\nHere is my response: t3>f", "t3>f"),
        ("Here is my thought process:\nThe ace can wait.\nMove: draw", "draw"),
        ("Here are my reasoning steps:\nMove: draw\n[BEGIN FINAL RESPONSE]t3>f", "t3>f"),
        ("Analysis: a draw can wait.\nMove: t3>f", "t3>f"),
    ],
)
def test_text_around_thinking_counts(reply, move):
    assert played(KLONDIKE, reply) == move


@pytest.mark.parametrize(
    ("words", "move"),
    [
        ("t0>t2", "t0>t2"),
        ("one card from pile 0 to pile 2", "t0>t2"),
        *((words, "t0>t2x2") for words in ("t0>t2 x 2", "t0>t2 (\u00d72)", r"t0>t2 \times 2", "t0>t2 (2 cards)")),
        *((f"{count} cards from pile 0 to pile 2", "t0>t2x2") for count in ("2", "two", "both", "the top 2")),
        *((words, "t0>t2x2") for words in ("t0>t2, moving two cards", "t0>t2 with 2 cards", "t0>t2x2 (2 cards)")),
        *((f"{count} from pile 0 to pile 2", None) for count in ("2", "the run", "all cards", "9H", "40 cards")),
        *((f"t0>t2{more}", None) for more in ("*2", " (2)", " (the whole run)", ", 2 cards in all", "x3 (2 cards)")),
        ("t0>t1", "t0>t1x2"),  # the only count that fits
        ("1 card from pile 0 to pile 1", None),
        ("2 cards from pile 0 to the foundation", None),
        ("t0>t2x0", None),
        ("t0>t2x" + "2" * 5000, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_count_of_cards_is_obeyed_or_refused(words, move):
    start = at(built("single-rail", "KD 9H 8S | TS"))
    assert played(start, words) == played(start, f"Move: {words}") == move


@pytest.mark.parametrize(
    "reply",
    [
        *("Move: t0>t2\nCards: 2", "Move: t0>t2\n(2 cards)", "<move>t0>t2</move> (2 cards)", r"\boxed{t0>t2} x2"),
        *('{"move": "t0>t2", "count": 2}', '{"num_cards": "2", "why": "3 cards", "move": "t0>t2"}'),
    ],
)
def test_a_count_that_is_given_apart_is_obeyed(reply):
    assert played(at(built("single-rail", "KD 9H 8S | TS")), reply) == "t0>t2x2"


@pytest.mark.parametrize("words", ["5", "#5", "5.", "5)", "05", "option 5", "5. t4>f (moves AS)", "t4>f", "5 (t4>f)"])
def test_a_choice_is_named_by_its_number_or_its_move(words):
    assert played(FREECELL, words) == played(FREECELL, f"Move: {words}") == "t4>f"


@pytest.mark.parametrize(
    "words",
    [
        *(
            "4\u2665",
            "4 \u2665\ufe0f",
            "4H",
            "4 h",
            "4-H",
            "\u26654",
            r"4\heartsuit",
            "4 of hearts",
            "4 (hearts)",
            "the 4",
        ),
        *(
            "4 to pile 5",
            "4 to free cell",
            "4 to open pile 5",
            "4 -> 5",
            "4 - > 5",
            "4-5",
            "4, 5",
            "4 or 5",
            "4th",
            "t4",
        ),
        *("pile 4", "4 cards", "1 move", "-4", "4.5", "4,000", "4%", "4/11", "1e1", "4\u00b2", "\u0664", "0", "12"),
        *(
            "4 (t4>f)",
            "4 (t4>f frees the ace)",
            "4 (the 4 of hearts)",
            "4 (4H)",
            "4, the heart",
            "5. t3>c0",
            "4. to the foundation",
            "4" * 5000,
            "0." + "4" * 5000,
            "&#" + "4" * 5000 + ";",
        ),
    ],
    ids=lambda words: words[:20],
)
def test_other_numbers_are_never_choices(words):
    assert played(FREECELL, words) is played(FREECELL, f"Move: {words}") is None


@pytest.mark.parametrize("name", ["klondike", "klondike-draw3", "spider"])
def test_each_choice_may_be_copied_from_the_prompt(name):
    env = TextPlay(SolitaireEnv(name, actions="progress"), strict=True)
    choices = env.reset(options={"deal": 3})[0].partition("Choices:\n")[2].splitlines()[:-1]
    assert len(choices) > 2
    for number, line in enumerate(choices, start=1):
        start = (name, "progress", {"deal": 3})
        assert step(start, line, strict=True)["moves"] == step(start, f"Move: {number}")["moves"] != []


def test_an_answer_may_name_a_line_of_moves():
    answer = split_reply("Answer: waste to pile 3, t3>t5x4 (a run), f10\u2665->t2; then re-deal. That wins.").text
    assert named_by_answer(answer) == ["w>t3", "t3>t5x4", "fTH>t2", "redeal"]


PIECES = [
    *("t0", "t3", "t6", "f", "w", "pile ", ">", " to ", "draw", "x", "2", "5", "0.3", " cards", "\u2665", "two"),
    *(" ", "\n", ".", ",", "(", ")", "{", "}", "[", "]", '"', "'", "\\", "\\u", "d800", "&#", ";", "~~", "```", "\0"),
    *("Move:", "<answer>", "</answer>", "\\boxed{", '{"move":', "<think>", "</think>", "<|end|>", " or ", "\ud800"),
]


@settings(max_examples=150)
@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join), st.booleans())
def test_any_reply_is_played_or_explained(reply, strict):
    step(KLONDIKE, reply, strict)
    step(FREECELL, reply, strict)


@given(st.lists(st.sampled_from([piece for piece in PIECES if "think" not in piece])).map("".join))
def test_nothing_in_thinking_changes_the_move(thought):
    assert played(KLONDIKE, f"<think>{thought}</think>t3>f") == "t3>f"


def test_a_very_long_reply_is_read():
    assert played(KLONDIKE, "t0 " * 100_000 + "0.33333333 , " * 10_000 + "\nMove: draw") == "draw"
