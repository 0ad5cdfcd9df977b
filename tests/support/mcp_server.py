"""The smallest MCP server, on stdio. Its one tool, `ping`, answers "pong WORD".

With PING_SUFFIX in its environment the answer ends with that, which shows that variables arrived.
"""

import json
import os
import sys

COMMAND = [sys.executable, "-S", __file__]
PING = {
    "name": "ping",
    "description": "Echo a word.",
    "inputSchema": {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
}


def answer(method, params):
    match method:
        case "initialize":
            result = {
                "protocolVersion": params.get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "ping", "version": "1.0.0"},
            }
        case "tools/list":
            result = {"tools": [PING]}
        case "tools/call":
            text = f"pong {params.get('arguments', {}).get('word')}{os.environ.get('PING_SUFFIX', '')}"
            result = {"content": [{"type": "text", "text": text}]}
        case "ping":
            result = {}
        case _:
            return {"error": {"code": -32601, "message": f"no method {method}"}}
    return {"result": result}


def main():
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            reply = answer(request.get("method"), request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
