from tests.review.results import countdown, example, ssvc  # noqa: F401
