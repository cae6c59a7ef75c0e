import pytest

pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch


@pytest.mark.parametrize("first", range(0, 500, 100))
def test_random_views_and_writes_do_as_in_pytorch(first):
    from tests.pytorch.aliasing_programs import check_program

    for seed in range(first, first + 100):
        check_program(seed)
