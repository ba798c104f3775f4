from sqlalchemy import select

from parkstill_server.base.database import metadata
from parkstill_server.sites.tables import lots
from tests.server.auth.people import person
from tests.server.conftest import ago, layout_of, on_one_database, refusal, report
from tests.server.learning.test_uploads import files
from tests.servers import bearer


def test_nothing_of_a_deleted_lot_is_left_or_passed_to_its_namesake(api, backend, simulated, work):
    token = api.add_camera("cam", layout_of(*"AB"), lot="mistyped")
    api.add_camera("earlier", layout_of("A"), lot="mistyped")
    api.add_camera("other", layout_of("A"), lot="kept")
    for camera in ("cam", "earlier", "other"):
        report(api, camera, ago(minutes=1), A="occupied")
    api.call("POST", "lots/mistyped/shared", json={"cameras": ["cam", "earlier"]})
    api.call("PATCH", "lots/mistyped/spaces", json={"spaces": ["cam:B"], "kind": "loading"})
    api.call("POST", "lots/mistyped/closures", json={"spaces": ["cam:B"]})
    api.call("PUT", "cameras/cam/health", json={"faults": [{"code": "moved", "detail": "why"}]})
    work()
    assert api.get("alerts")
    api.call("DELETE", "cameras/earlier")
    api.post_frame("cam", simulated[1][0][1])
    limited = person(api, "warden", "planner", ["mistyped"])

    status, detail = refusal(api.http.delete("/v1/lots/mistyped"))
    assert (status, "has the camera cam" in detail) == (409, True)
    api.call("DELETE", "lots/mistyped", params={"with_cameras": True})

    assert api.http.delete("/v1/lots/mistyped").status_code == 404
    assert api.http.get("/v1/cameras/cam", headers=bearer(token)).status_code == 401
    assert files(backend) == []
    with backend.database.read() as connection:
        rows = {name: connection.execute(select(t)).all() for name, t in metadata.tables.items()}
    assert [name for name in rows if "mistyped" in str(rows[name])] == ["audit"]
    assert len(rows["reports"]) == 1
    work()
    api.add_camera("cam", layout_of("A"), lot="mistyped")
    assert (api.counts("mistyped"), api.counts("kept")) == ((0, 0, 1), (1, 0, 0))
    assert api.http.get("/v1/lots", headers=limited).json() == []


@on_one_database
def test_a_lot_with_counts_goes_too_but_not_while_it_is_published(api):
    api.call("PUT", "lots/garage", json={"name": "Garage", "timezone": "UTC"})
    counts = f"observed_at,occupied,capacity\n{ago(minutes=1)},3,9\n"
    api.call("POST", "lots/garage/counts", content=counts, headers={"Content-Type": "text/csv"})
    api.call("PUT", "lots/garage/published", json={"published": True})
    assert "unpublish it first" in refusal(api.http.delete("/v1/lots/garage"))[1]
    api.call("PUT", "lots/garage/published", json={"published": False})
    api.call("DELETE", "lots/garage")
    assert api.get("lots") == []


def test_every_table_that_names_a_lot_has_the_key_that_deletion_follows():
    loose = [
        str(column)
        for table in metadata.tables.values()
        for column in table.c
        if column.name in ("lot", "lot_id", "lots") and not column.references(lots.c.id)
    ]
    # The record outlasts a lot, and `_withdraw_access` sees to the others.
    assert sorted(loose) == ["accounts.lots", "audit.lot", "tokens.lots"]
