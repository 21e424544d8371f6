"""The publisher and the recordings, as other people's clients read them."""

import json
import signal
import struct
import subprocess
import sys
from pathlib import Path

import jsonschema
import msgpack
import pytest
import zmq
from mcap.reader import make_reader

DELIVERY = ["examples/delivery.xml", "--leaf", "Drive=R", "--set", "delivered=3"]


def btview(*arguments):
    command = [Path(sys.executable).with_name("btview"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_btview_reads_the_tree_the_statuses_and_the_blackboard(tickwood):
    _, port = tickwood.publish(*DELIVERY)
    rows = btview("snapshot", "--ascii", "--no-color", "--uid", "--port", port).splitlines()
    assert "was SUCCESS" in next(row for row in rows if "BatteryOk" in row)
    assert ["RUNNING" in row for row in rows if "Drive" in row] == [True, False]
    assert "HandOver" in btview("export", "--format", "json", "--with-status", "--port", port)
    assert json.loads(btview("blackboard", "--json", "--port", port, "Delivery", "ToDepot")) == {
        "Delivery": {"address": None, "delivered": 3},
        "ROOT": {"address": None, "delivered": 3},
        "ToDepot": {"place": "depot"},
    }


@pytest.fixture
def connect():
    context = zmq.Context()
    socket = context.socket(zmq.REQ)
    socket.rcvtimeo = 30_000

    def connected(port):
        socket.connect(f"tcp://127.0.0.1:{port}")
        return lambda *frames: (socket.send_multipart(frames), socket.recv_multipart())[1]

    yield connected
    context.destroy(linger=0)


def header(kind):
    return b"\x02" + kind + b"1234"


def test_libzmq_gets_an_error_for_each_bad_request_and_the_server_goes_on(tickwood, connect):
    ask = connect(tickwood.publish(*DELIVERY)[1])
    for request, cause in [
        ([b"short"], b"wrong request header"),
        ([header(b"N")], b"not recognized"),
        ([header(b"B")], b"2 parts"),
        ([header(b"I"), b"{}"], b"only reports"),
        ([header(b"U"), b"{}"], b"only reports"),
        ([header(b"B"), bytes(5 << 20)], b"larger than"),
        ([header(b"S")] * 1000, b"too many frames"),
    ]:
        kind, message = ask(*request)
        assert (kind, cause in message) == (b"error", True)
    reply, statuses = ask(header(b"S"))
    assert (reply[:6], len(reply)) == (header(b"S"), 22)
    uids = [uid for uid, _ in struct.iter_unpack("<HB", statuses)]
    assert uids == [1, 2, 3, 4, 5, 6, 10, 11, 15, 7, 8, 9, 12, 13, 14]
    assert msgpack.unpackb(ask(header(b"B"), b"Unknown")[1]) is None


def test_a_port_in_use_is_named(tickwood):
    _, port = tickwood.publish(*DELIVERY)
    for command in [["run", "--groot2"], ["view", "--port"]]:
        ran = tickwood.run(*command, str(port), "examples/detour.xml")
        assert (ran.returncode, f"127.0.0.1:{port}: the port is in use" in ran.stderr) == (2, True)


def test_the_mcap_package_reads_a_recording_and_each_message_fits_its_schema():
    with (Path(__file__).parents[1] / "fixtures/format1.mcap").open("rb") as file:
        messages = list(make_reader(file, validate_crcs=True).iter_messages())
    for schema, _, message in messages:
        jsonschema.validate(json.loads(message.data), json.loads(schema.data))
    assert [channel.topic for _, channel, _ in messages] == ["/tickwood/tree"] + ["/tickwood/steps"] * 12


def test_ctrl_c_ends_a_run_with_its_recording_whole(tickwood):
    process, _ = tickwood.publish(*DELIVERY, "--record", "run.mcap")
    process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT
    replayed = tickwood.run("replay", "run.mcap")
    assert (replayed.stdout.splitlines()[0], replayed.stderr) == ("tick 1 at 0 ms: RUNNING", "")


def test_ctrl_c_leaves_no_half_of_an_export(tickwood):
    tickwood.run("run", *DELIVERY, "--ticks", "100000", "--record", "run.mcap")
    process, trace = tickwood.start("export", "run.mcap", "trace.json"), tickwood.folder / "trace.json"
    while not trace.exists() and process.poll() is None:
        pass
    process.send_signal(signal.SIGINT)
    # It may have ended first.
    is_removed = (process.wait(), trace.exists()) == (-signal.SIGINT, False)
    assert is_removed or json.loads(trace.read_text())["traceEvents"]
