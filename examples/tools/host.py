"""A host for restock.vel: it offers two tools, and answers the calls that Sabline lets through."""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
GRANTS = "io,tool:stock,tool:mail:to=*@example.com"
STOCK = {"tea": 12, "coffee": 0}


def answer(tool: str, arguments: dict[str, str]) -> dict[str, object]:
    if tool == "mail":
        return {"result": f"sent to {arguments['to']}"}
    if arguments["item"] in STOCK:
        return {"result": STOCK[arguments["item"]]}
    return {"error": "no such item"}


def main() -> int:
    command = ["sabline", str(HERE / "restock.vel"), "--tools", str(HERE / "tools.json"), "--allow", GRANTS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        for event in map(json.loads, run.stdout or []):
            if event["event"] == "output":
                print(event["text"])
            elif event["event"] == "call":
                reply = {"id": event["id"], **answer(event["tool"], event["arguments"])}
                print(json.dumps(reply), file=run.stdin, flush=True)
            elif event["event"] == "exit":
                print(f"spent {event['cost_used']:g} {event['unit']}")
    return run.returncode


if __name__ == "__main__":
    sys.exit(main())
