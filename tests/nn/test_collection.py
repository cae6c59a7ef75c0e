from tests.helpers import output_of


def test_a_new_class_may_take_the_place_of_a_collected_one():
    script = """
        import gc
        from rushlight import nn

        def use_and_drop(base, *arguments):
            class Own(base):
                pass

            Own.instance = Own(*arguments)

        for _ in range(20):
            for kind in (nn.Linear, 2, 2), (nn.Sequential,), (nn.Module,), (nn.Embedding, 2, 2):
                use_and_drop(*kind)
                gc.collect()
        print("done")
    """
    assert output_of(script) == "done"
