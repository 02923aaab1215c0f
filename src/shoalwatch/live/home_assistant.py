"""The MQTT messages by which Home Assistant discovers a camera."""

import hashlib
from typing import Any

from shoalwatch.core.version import VERSION

PREFIX = "homeassistant"


def discovery_messages(camera: str, root: str, has_states: bool, has_line: bool) -> dict[str, dict[str, Any]]:
    """By topic. `root` is the camera's own topic, which also tells two farms' cameras apart."""
    node = f"shoalwatch_{hashlib.sha256(root.encode()).hexdigest()[:12]}"
    shared = {
        "device": {"identifiers": [node], "name": camera, "model": "shoalwatch", "sw_version": VERSION},
        "origin": {"name": "shoalwatch", "sw_version": VERSION},
        "state_topic": f"{root}/summary",
        "availability_topic": f"{root}/status",
        "availability_template": "{{ 'offline' if value == 'offline' else 'online' }}",
    }
    entities: dict[tuple[str, str], dict[str, Any]] = {
        ("sensor", "fish"): _sensor("Fish in view", "fish") | {"state_class": "measurement"},
        ("sensor", "activity"): _sensor("Activity", "activity") | {"state_class": "measurement"},
        ("binary_sensor", "departure"): {
            "name": "Departure from the usual day",
            "device_class": "problem",
            "value_template": "{{ 'None' if value_json.departures is none else "
            "'ON' if value_json.departures else 'OFF' }}",
            "json_attributes_topic": f"{root}/summary",
            "json_attributes_template": "{{ {'departures': value_json.departures} | tojson }}",
        },
        ("sensor", "alert"): _sensor("Latest event", "behaviour") | {"state_topic": f"{root}/alerts"},
        ("binary_sensor", "picture"): {
            "name": "Picture",
            "device_class": "connectivity",
            "state_topic": f"{root}/status",
            "value_template": "{{ 'ON' if value == 'online' else 'OFF' }}",
        },
    }
    if has_states:
        entities["sensor", "state"] = _sensor("State", "state")
    if has_line:
        entities["sensor", "passage"] = _sensor("Net passage today", "net_passage_today")
    return {
        f"{PREFIX}/{component}/{node}/{key}/config": shared | {"unique_id": f"{node}_{key}"} | entity
        for (component, key), entity in entities.items()
    }


def _sensor(name: str, field: str) -> dict[str, Any]:
    """A null is rendered as `None`, which Home Assistant shows as unknown."""
    return {"name": name, "value_template": f"{{{{ value_json.{field} }}}}"}
