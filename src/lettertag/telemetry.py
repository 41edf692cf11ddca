"""Keeping the libraries that we use from reporting to their makers."""

import os
import sys


def turn_off_telemetry() -> None:
    """For this process and those that it starts. A variable that the user has set is respected.

    Each library reads its variable once, when it is first imported.
    """
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    hub_choice = os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Many programs import transformers or datasets before us.
    if hub_choice == "1" and (constants := sys.modules.get("huggingface_hub.constants")):
        vars(constants)["HF_HUB_DISABLE_TELEMETRY"] = True
