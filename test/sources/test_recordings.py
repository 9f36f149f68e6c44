"""How the API and `piculet review` go through a recording."""

import pytest

from piculet_ros.api import Piculet
from piculet_ros.review.drive import steps
from piculet_ros.scene.facts import Look
from piculet_ros.scene.frame import Frame
from piculet_ros.sources.images import read_image


@pytest.fixture
def product(pipeline):
    product = Piculet()
    product.pipeline = pipeline
    return product


def test_a_camera_that_fell_silent_shows_nothing_of_the_end(product, highway):
    rgb = read_image(highway)
    frames = [Frame(rgb, name, s * 10**9, sequence="a") for name, s in (("rear", 1), ("front", 60))]
    assert [view.facts.look for view in product.views(frames)] == [Look.TOO_OLD, Look.EXAMINED]


def test_a_review_reads_no_further_than_its_end(product, street):
    frames = iter([Frame(street, stamp_ns=s * 10**9, sequence="b") for s in range(100)])
    assert [step.time_s for step in steps(product, frames, [], 0, (3, 3))] == [3]
    assert len(list(frames)) > 90
