import pytest

pytestmark = pytest.mark.slow


def test_no_search_beats_the_enumerated_optimum(book_results, scores_of):
    results = book_results("optimizers")
    regret = scores_of(results, "cv")["regret_pct"]
    assert set(regret.index) == {"SBOA", "STHVO", "PSO", "HPO", "Optuna", "Random"}
    assert regret.between(-1e-9, 10).all()
    assert results["optimum"]["candidates"] == 11 * 4 * 9 * 5 * 3
    centred, shifted = results["sphere"]["Minimum at 0"], results["sphere"]["Minimum at 3"]
    assert all(centred[name] < 1e-6 * shifted[name] for name in ("SBOA", "STHVO", "HPO"))
