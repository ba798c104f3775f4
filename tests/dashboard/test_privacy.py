"""A camera's privacy page."""

import pytest
from playwright.sync_api import expect

from tests.core.passers_by import with_passer_by
from tests.core.scenes import LAYOUT
from tests.dashboard.browsing import confirm, figure, press, visit
from tests.dashboard.editing import click


def test_an_area_is_blacked_out_and_a_period_erased(admin, server):
    def areas():
        return server.get("cameras/porch/privacy")["blackout"]

    server.add_camera("porch", LAYOUT, lot="porch")
    for hour in (10, 12):
        server.post_frame("porch", with_passer_by({1}), f"2025-03-03T{hour}:00")
    visit(admin, "/cameras/porch/privacy", "Privacy of porch")
    expect(figure(admin, "Masked")).to_have_text("2")
    admin.locator(".canvas").scroll_into_view_if_needed()
    click(admin, (64, 36), (160, 36), (160, 162), (64, 162), (64, 36))
    press(admin, "Save")
    confirm(admin, "Black out")
    expect(admin.get_by_text("and so unknown: A0")).to_be_visible()
    assert areas()[0][2] == pytest.approx([0.25, 0.45], abs=0.005)

    press(admin, "Erase a period")
    admin.get_by_label("From").fill("2025-03-03T09:00")
    admin.get_by_label("Until before").fill("2025-03-03T11:00")
    confirm(admin, "Erase")
    expect(figure(admin, "Masked")).to_have_text("1")

    press(admin, "Select")
    click(admin, (100, 100))
    press(admin, "Remove")
    press(admin, "Save")
    expect(admin.get_by_text("Saved 0 blackout areas.")).to_be_visible()
    assert areas() == []
