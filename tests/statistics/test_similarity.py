import numpy as np
import pytest

from engine.statistics.similarity import TextVectors

TEXTS = ["deepfake robocall robocall", "deepfakes fool voters", "ai chatbot leaks chatbot data", "robocall fine", "x"]


@pytest.mark.slow
def test_similarities_are_the_cosines_of_scikit_learns_vectors():
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True).fit_transform(TEXTS).toarray()
    rows, columns = [3, 0, 4], [0, 1, 2, 3, 4]
    found = TextVectors(TEXTS).similarities(rows, columns)
    assert found.dtype == np.float32
    assert found == pytest.approx(vectors[rows] @ vectors[columns].T, abs=1e-6)


def test_case_width_punctuation_and_stop_words_do_not_count():
    texts = ["The \uff21\uff29 of Straße_7!", "ai strasse 7", "of the", ""]
    assert TextVectors(texts).similarities([0, 2], range(4)) == pytest.approx(np.array([[1, 1, 0, 0], [0, 0, 0, 0]]))
