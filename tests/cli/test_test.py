import pytest


def judged(cli, write, body, *options):
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return cli("test", write("a.dw", f'test "it":\n{lines}'), *options)


@pytest.mark.parametrize(
    "body",
    [
        "expect roll(2d6) >= 2",
        "expect roll(2d6) == 7 with odds 1/6",
        "expect roll(2d6) with mean 7",
        "expect roll(2d6) == 7 with odds 17% within 1%",
        "if chance(1/2): expect chance(1/3) with odds 1/3",
    ],
)
def test_a_true_claim_passes(cli, write, body):
    result = judged(cli, write, body)
    assert result.status == 0 and "1 passed, 0 failed" in result.out


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("expect roll(1..10000) != 5000", "fails with chance 0.01%"),
        ("expect roll(2d6) == 7 with odds 17%", "the odds are 1/6 (16.67%), not 17%"),
        ("expect roll(1d6) with mean 3", "the mean is 7/2 (3.5), not 3"),
        ("vary n in [1, 2]\nexpect n == 1", "when n = 2"),
        ("let x = 1", "no-expectation"),
        ("if roll(1d6) > 6: expect true", "no-expectation"),
    ],
)
def test_a_false_or_missing_claim_fails(cli, write, body, complaint):
    result = judged(cli, write, body)
    assert result.status == 1 and complaint in result.err


def test_a_failure_shows_the_shortest_run_of_rolls_and_answers(cli, write):
    body = 'answer 2\nlet goal = insist("Goal?", 1..3)\nlet n = 0\nwhile n < goal and chance(1/2): n += roll(1d2)\n'
    err = judged(cli, write, body + "expect n != 2").err
    steps = err.split("the shortest way there:\n")[1].strip().splitlines()
    assert [step.split("-> ")[1].split()[0] for step in steps] == ["2", "true", "2"]
    assert "Goal?" in steps[0]


def test_coverage_lists_only_the_users_files(cli, write):
    write("test_sum.dw", 'use sandbox\ntest "sum":\n    expect 1 + 1 == 2\n')
    out = cli("test", "test_sum.dw", "--coverage").out
    assert "total" in out and "prelude" not in out and "sandbox" not in out


def test_coverage_names_the_lines_and_branches_that_were_missed(cli, write):
    write("rules.dw", "def size(n: Int) -> Int:\n    if n > 5:\n        return 2\n    return 1\n")
    write("test_rules.dw", 'use rules\ntest "small":\n    expect size(roll(1d5)) == 1\n')
    row = next(line for line in cli("test", "test_rules.dw", "--coverage").out.splitlines() if line[:8] == "rules.dw")
    assert row.split() == ["rules.dw", "2/3", "66%", "1/2", "50%", "missed", "3;", "a", "branch", "at", "2"]


TRIES = 'test "tries":\n    let n = 1\n    while chance(1/2): n += 1\n'
TOO_WIDE = 'test "wide":\n    let n = roll(1..2000000)\n'


@pytest.mark.parametrize(
    ("script", "word", "detail"),
    [
        (TRIES + "    expect n with mean 2\n    expect n == 3 with odds 1/8", "ok", ""),
        (TRIES + "    expect n with mean 2000001/1000000", "FAIL", "mean is"),
        (TRIES + "    expect n > 2 with odds 250001/1000000", "FAIL", "odds are"),
        (TRIES + "    expect n mod 1000 < 999", "ok", "were not followed"),
        (TRIES.replace("+= 1", "*= 2") + "    expect n with mean 32", "unsure", "could move it"),
        (TOO_WIDE + "    expect n with mean 1000000", "ok", "only to within 5"),
        (TOO_WIDE + "    expect n with mean 1020000 within 10", "unsure", "only to within 5"),
        (TOO_WIDE + "    expect n with mean 1020000 within 100000", "ok", "only to within 15"),
        (TOO_WIDE + "    expect n with mean 1200000 within 10", "FAIL", "2,000 sampled runs"),
    ],
)
def test_a_figure_that_is_not_exact_passes_for_no_more_than_it_is(cli, write, script, word, detail):
    result = cli("test", write("test_a.dw", script + "\n"))
    assert result.out.splitlines()[1].split()[0] == word
    assert result.status == (word == "FAIL")
    assert detail in result.out + result.err
