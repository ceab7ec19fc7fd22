"""A user's model whose sweep cannot end before the test lets it, however slow or quick the machine is."""

import textwrap


class Gate:
    """Until `open`, a run sleeps for a while, so that the sweep makes headway but would take long."""

    def __init__(self, folder, runs=4096):
        self.marker = folder / "gate-is-open"
        self.tally = folder / "tally"
        model = folder / "gated.py"
        source = f"""
            import os, time
            QUANTITIES = {{"y": "a draw"}}
            TALLY = os.open({str(self.tally)!r}, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

            def simulate(rng, x: float, slope=1.0):
                if not os.path.exists({str(self.marker)!r}):
                    time.sleep(0.2)
                os.write(TALLY, b".")
                return {{"y": slope * x + rng.normal()}}
        """
        model.write_text(textwrap.dedent(source))
        self.keys = {"name": "sweep", "model": str(model), "runs": runs, "params": {"x": [1, 2]}}

    def open(self):
        self.marker.touch()

    def runs_computed(self):
        return self.tally.stat().st_size
