"""Drives `sabline mcp` with the official client, under both lifecycles. Usage: mcp_client.py SABLINE"""

import asyncio
import sys
import tempfile

from mcp import Client, StdioServerParameters

TOOLS = ["sabline_card", "sabline_check", "sabline_audit", "sabline_run", "sabline_secrets"]
ECHO = "fn main() uses io { print(args()[0] + read_line()) }"
ENDLESS = "fn main() { while true { } }"


async def exercise(client: Client) -> None:
    assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS
    for name in ("sabline_card", "sabline_secrets"):
        assert not (await client.call_tool(name, {})).is_error

    checked = await client.call_tool("sabline_check", {"source": "fn main() { print(1) }"})
    assert checked.structured_content["problems"][0]["code"] == "E300"
    audited = await client.call_tool("sabline_audit", {"source": ECHO})
    assert audited.structured_content["allow"] == ["io"]
    refused = await client.call_tool("sabline_run", {"source": ECHO, "allow": ["net"]})
    assert refused.is_error and refused.structured_content["max_allow"] == "io"

    endless = asyncio.create_task(client.call_tool("sabline_run", {"source": ENDLESS}))
    ran = await client.call_tool("sabline_run", {"source": ECHO, "args": ["a"], "stdin": "b"})
    assert ran.structured_content["stdout"] == "ab\n" and not endless.done()
    endless.cancel()
    assert not (await client.call_tool("sabline_card", {})).is_error


async def main(binary: str) -> None:
    for mode, version in (("auto", "2026-07-28"), ("legacy", "2025-11-25")):
        with tempfile.TemporaryDirectory() as home:
            server = StdioServerParameters(command=binary, args=["mcp", "--root", home], env={"HOME": home})
            async with Client(server, mode=mode) as client:
                assert client.protocol_version == version, client.protocol_version
                await exercise(client)
        print(f"MCP {version}: ok")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
