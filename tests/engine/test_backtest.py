import pytest

import scrapeqc
from scrapeqc.verdicts.training import Trainer


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    def run(rows):
        path = tmp_path_factory.mktemp("backtest") / "run.csv"
        path.write_text("sku,price\n" + "".join(f"s{n},{n % 10 + 1}\n" for n in range(rows)))
        return scrapeqc.profile(path)

    return run(400), run(100)


def replayed(profiles, good, edits=None, **options):
    current = scrapeqc.train(profiles[:1])
    proposed = current.with_edits(edits or {})
    return scrapeqc.backtest(profiles, good, current=current, proposed=proposed, **options)


def test_a_typed_bound_shows_the_runs_that_it_would_fail(runs):
    first, *others = replayed([runs[0]] * 4, [True] * 4, {"rows": scrapeqc.Edit(min=500)})
    assert not first.changed
    assert [(r.before, r.after, r.changed) for r in others] == [("OK", "QC_FAIL", True)] * 3
    assert all(replay.message for replay in others)


def test_no_run_is_judged_by_itself_or_by_a_bad_run(runs):
    usual, short = runs
    replays = replayed([usual] * 6 + [short] * 3 + [usual], [True] * 6 + [False] * 3 + [True])
    assert [replay.before for replay in replays[5:]] == ["OK", *["QC_FAIL"] * 3, "OK"]
    assert not any(replay.changed for replay in replays)


def test_an_accepted_run_is_the_normal_for_those_after_it(runs):
    usual, short = runs
    good = [False] + [True] * 8
    replays = replayed([usual] * 7 + [short] * 2, good, accepted={7})
    assert [replay.before for replay in replays[7:]] == ["QC_FAIL", "OK"]


def test_only_the_latest_30_runs_are_replayed(runs):
    replays = replayed([runs[0]] * 33, [True] * 3 + [False] * 30)
    assert [replay.position for replay in replays] == list(range(3, 33))


def test_marks_must_match_the_profiles(runs):
    with pytest.raises(scrapeqc.InputError, match="1 marks for 2 profiles"):
        replayed(runs, [True])


def test_a_trainer_that_has_trained_before_learns_what_a_new_one_does(runs):
    usual, short = runs
    history, trainer = [usual] * 6 + [short] + [usual] * 22 + [short] * 4, Trainer()
    for length in (1, 6, 7, 8, 30, 31, 33, 5):
        assert trainer.train(history[:length], ()).to_json() == (
            scrapeqc.train(history[:length]).to_json()
        )
