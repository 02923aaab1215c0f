"""Alerts and discovery, against a real webhook, mail server and broker, also when those are down or hang."""

import base64
import json
import logging
import sys
from dataclasses import replace
from datetime import UTC

import jinja2
import pytest
from farms import Ear, watched
from servers import (
    MOSQUITTO,
    PASSWORD,
    free_port,
    hanging_server,
    http_camera,
    lively,
    mail_address,
    mail_server,
    running,
    subscribed,
    until,
    webhook,
)
from test_privacy import traced

from shoalwatch import UsageError
from shoalwatch.live import delivery, outage
from shoalwatch.live.alerts import AlertFilter
from shoalwatch.live.observer import LiveEvent
from shoalwatch.live.options import make_alerter

PICTURE = b"\xff\xd8 a picture"
PANIC = LiveEvent(camera="<b>Tank 1", kind="panic", start_s=8 * 3600, message="Fish & <i>.", picture=PICTURE)
CALM = replace(PANIC, end_s=9 * 3600, ending="all clear", message="Calm.")


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(delivery, "RETRY_S", [0.05] * 10_000)


def alerter_for(*addresses, kinds=None, listener=None):
    return make_alerter(addresses, kinds, "30m", ["normal", "hungry"], UTC, listener or Ear())


def test_an_alert_and_its_all_clear_arrive_with_a_picture_past_servers_that_hang():
    with webhook() as (hook, posts), mail_server() as (mail, mails), hanging_server() as port:
        alerter = alerter_for(f"http://127.0.0.1:{port}/", mail_address(port), f"{hook}?key=a&b=c", mail)
        alerter.event(PANIC)
        alerter.event(CALM)
        until(lambda: len(posts) == len(mails) == 2)
        for destination in alerter.destinations:
            destination.close(0)
    titles = ["<b>Tank 1: panic", "<b>Tank 1: panic, all clear"]
    assert [post["title"] for post in posts] == [each["Subject"] for each in mails] == titles
    assert posts[1]["message"] == "Calm. It began at 08:00 on 1 Jan, and ended at 09:00 on 1 Jan."
    assert posts[0]["path"] == f"/hook/{PASSWORD}?key=a&b=c"
    assert base64.b64decode(posts[0]["attachments"][0]["base64"]) == PICTURE
    assert [part.get_content() for part in mails[0].iter_attachments()] == [PICTURE]
    assert mails[0].get_body().get_content_type() == "text/plain"


def test_a_server_that_hangs_is_given_up_and_shown_as_failing():
    with hanging_server() as port:
        alerter = alerter_for(f"json://127.0.0.1:{port}/?rto=0.2")
        assert not alerter.destinations[0].deliver(delivery.Message("a", "b", "info", None))
    assert alerter.destinations[0].failing


def test_alerts_wait_in_order_for_servers_that_are_down_and_no_secret_is_logged(caplog):
    caplog.set_level(logging.INFO)
    web_port, mail_port, ear = free_port(), free_port(), Ear()
    addresses = f"json://me:{PASSWORD}@127.0.0.1:{web_port}/{PASSWORD}", mail_address(mail_port)
    alerter = alerter_for(*addresses, listener=ear)
    alerter.event(PANIC)
    alerter.event(CALM)
    until(lambda: all(each.failing for each in alerter.destinations))
    with webhook(web_port) as (_, posts), mail_server(mail_port) as (_, mails):
        until(lambda: len(posts) == len(mails) == 2)
        alerter.close()
    assert [post["type"] for post in posts] == ["warning", "success"]
    assert [line for line in ear.said if "1" in line] == [
        "Address 1 (JSON) did not take an alert.",
        "Address 1 (JSON) takes alerts again.",
    ]
    assert PASSWORD not in caplog.text


def test_a_server_that_takes_no_pictures_still_gets_the_words():
    with webhook(status=lambda post: 400 if post["attachments"] else 200) as (hook, posts):
        alerter_for(hook).event(PANIC)
        assert until(lambda: posts)[0]["message"].startswith(PANIC.message)


def test_sending_connects_to_the_given_server_alone_and_names_no_other(tmp_path):
    script = (
        "import sys; from shoalwatch import Listener; from shoalwatch.live.delivery import *; "
        "assert Destination(sys.argv[1], 1, Listener()).deliver(Message('a', 'b', 'warning', None))"
    )
    with webhook() as (hook, posts):
        place = hook.split("/")[2]
        calls, files = traced([sys.executable, "-c", script, f"ntfy://{place}/fish?mode=private"], tmp_path)
    assert calls
    assert all(f"htons({place.split(':')[1]})" in call and "127.0.0.1" in call for call in calls)
    assert not files
    assert "github" not in json.dumps(posts).lower()


@pytest.mark.parametrize(
    "address", [f"tgram://{PASSWORD}", f"nfty://me:{PASSWORD}@h/t", PASSWORD, f"env:x://{PASSWORD}"]
)
def test_a_wrong_address_is_refused_without_being_shown(address, caplog):
    with pytest.raises(UsageError) as refusal:
        alerter_for(address)
    assert PASSWORD not in str(refusal.value) + caplog.text


def test_kinds_are_chosen_by_name_and_normal_is_none():
    assert alerter_for(kinds=["Panic, No_picture", "hungry"]).kinds == {"panic", "no picture", "hungry"}
    for kind in "normal", "pannic":
        with pytest.raises(UsageError, match=f"no kind of alert called {kind}"):
            alerter_for(kinds=kind)
    startle = replace(PANIC, kind="startle", end_s=PANIC.start_s)
    for kinds, passing in (None, [True, False]), ({"startle"}, [False, True]):
        assert [AlertFilter(kinds, 0).passes(event, 0) for event in (PANIC, startle)] == passing


def test_the_quiet_period_holds_repeats_back_and_never_leaves_a_false_all_clear():
    gate = AlertFilter(None, 100)
    told = [gate.passes(event, now_s) for now_s, event in enumerate([PANIC, PANIC, CALM, PANIC, CALM, PANIC])]
    assert told == [True, False, True, False, False, False]
    assert gate.passes(replace(PANIC, camera="other"), 5)
    assert [gate.released(now_s) for now_s in (99, 100, 300)] == [[], [PANIC], []]
    assert gate.passes(CALM, 301)


def test_a_dead_camera_is_an_alert_and_its_return_after_a_restart_is_the_all_clear(finder, out, monkeypatch):
    monkeypatch.setattr(outage, "MIN_OUTAGE_S", 0)
    port = free_port()
    with webhook() as (hook, posts):
        watched(f"http://127.0.0.1:{port}/", out, lambda _: posts, alert=hook)
        monkeypatch.setattr(outage, "MIN_OUTAGE_S", 1000)
        with http_camera(lively, port=port) as address:
            watched(address, out, lambda _: posts[1:], alert=hook)
    assert [post["title"] for post in posts] == ["out: no picture", "out: no picture, all clear"]


@pytest.mark.skipif(not MOSQUITTO, reason="see docs/development.md")
def test_home_assistant_finds_a_camera_whose_broker_hung_and_came_late(finder, out):
    port, inbox = free_port(), []
    with http_camera(lively) as address:

        def done(_):
            with hanging_server(port):
                calls = finder.calls
                until(lambda: finder.calls > calls + 3)
            with running(MOSQUITTO, "-p", port), subscribed(port) as early:
                until(lambda: early.on("summary"))
                with subscribed(port) as late:
                    until(lambda: late.on("status") and len(late.on("config")) == 6)
            inbox.extend([*late, *early])
            return True

        watched(address, out, done, mqtt=f"mqtt://127.0.0.1:{port}", name="Tank 1", line="0.5,0,0.5,1")
    latest, shown = {topic: payload for topic, payload, _ in inbox}, {}
    for topic, config in latest.items():
        if topic.startswith("homeassistant/") and (value := latest.get(config["state_topic"])):
            assert config["device"]["name"] == "Tank 1"
            assert config["unique_id"] == "_".join(topic.split("/")[2:4])
            assert (
                jinja2.Template(config["availability_template"]).render(
                    value=latest[config["availability_topic"]]
                )
                == "online"
            )
            shown[config["name"]] = jinja2.Template(config["value_template"]).render(
                value=value, value_json=value
            )
    assert (shown["Fish in view"], shown["Picture"], shown["Departure from the usual day"]) == (
        "2",
        "ON",
        "None",
    )
