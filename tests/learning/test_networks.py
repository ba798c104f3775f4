import numpy as np
import pytest

from parkstill_core.errors import ModelError
from parkstill_core.inference.runtime import open_session
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_learning.catalogue import network_of, new_network
from parkstill_learning.export import export_student, export_teacher
from parkstill_learning.labels.sampling import crop_reader
from parkstill_learning.training.loops import predict
from parkstill_learning.weights import SHIPPED, Weights, read_weights, shipped_path
from tests.learning.lots import week


@pytest.mark.parametrize(
    ("kind", "name", "parameters"),
    [
        ("teacher", "paper", 4_204_594),
        ("student", "paper-mobilenet", 1_519_906),
        ("student", "paper-custom", 158_914),
    ],
)
def test_the_papers_networks_have_its_parameter_counts(kind, name, parameters):
    assert sum(p.numel() for p in new_network(kind, name).parameters()) == parameters


def test_our_student_and_the_shipped_files_stay_small():
    assert sum(p.numel() for p in new_network("student", "default").parameters()) <= 60_000
    assert sum(path.stat().st_size for path in [*SHIPPED.iterdir(), BASE_STUDENT]) < 10e6


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("[st]*")), ids=lambda path: path.stem)
def test_the_exported_file_answers_as_the_network_does(path):
    weights = read_weights(path)
    network = network_of(weights)
    crops = crop_reader(network.crop)(week()[0])
    export = export_teacher if weights.card.kind == "teacher" else export_student
    (exported,) = open_session(export(weights)).run(None, {"crops": crops})
    expected = predict(network, network.encode(crops))
    assert exported.shape == expected.shape
    assert np.abs(exported - expected).mean(axis=0).max() < 0.04


def test_the_edge_ships_the_student_that_fine_tuning_starts_from():
    edge = Student(BASE_STUDENT.read_bytes())
    server = Student(export_student(read_weights(shipped_path("student", "default"))))
    crops = crop_reader(edge.card.crop)(week()[0])
    assert edge.card == server.card
    assert edge.predict(crops) == pytest.approx(server.predict(crops), abs=1e-4)


def test_weights_of_another_shape_are_refused():
    weights = read_weights(shipped_path("student", "default"))
    with pytest.raises(ModelError, match="do not fit"):
        network_of(Weights(weights.card, dict(list(weights.arrays.items())[1:])))
