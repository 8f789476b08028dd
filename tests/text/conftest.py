from tests.explain.conftest import boxing, cartpole, playing  # noqa: F401
