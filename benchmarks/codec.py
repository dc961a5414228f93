"""Reading and writing ProtoJSON. A ratio is the rival's time over ours."""

import json
from contextlib import suppress
from functools import partial
from statistics import geometric_mean

from a2a.types import a2a_pb2 as official
from a2a.utils.errors import InvalidParamsError
from a2a.utils.proto_utils import parse_lenient, validate_proto_required_fields
from google.protobuf import json_format
from pydantic import create_model
from rival_pb import a2a_pb as rival

import a2a_wire
import workloads
from a2a_wire.pydantic import ProtoJSON
from support import codec_paths
from support.every_type import Every
from timing import best_times, duration, header, ratio, row


def official_read(data, cls):
    validate_proto_required_fields(parse_lenient(data, cls()))


def bare_read(data, cls):
    return json_format.Parse(data, cls(), ignore_unknown_fields=True)


def rival_read(data, cls):
    return cls.from_json(data, ignore_unknown_fields=True)


READERS = [
    (a2a_wire.from_json, a2a_wire),
    (official_read, official),
    (bare_read, official),
    (rival_read, rival),
]


def _inputs(items, module):
    """An item's JSON is a value, to be printed compactly, or text as it is."""
    compact = partial(json.dumps, separators=(",", ":"), ensure_ascii=False)
    return [
        ((tree if isinstance(tree, str) else compact(tree)).encode(), getattr(module, name))
        for name, tree in items
    ]


def _over(function, calls):
    if len(calls) == 1:
        return partial(function, *calls[0])
    return lambda: [function(*arguments) for arguments in calls]


def _reading(items):
    return [_over(read, _inputs(items, module)) for read, module in READERS]


def _writing(items):
    writers = [
        (a2a_wire.to_json, *READERS[0]),
        (partial(json_format.MessageToJson, indent=None), *READERS[2]),
        (lambda message: message.to_json(), *READERS[3]),
    ]
    return [
        _over(write, [(read(*a),) for a in _inputs(items, module)])
        for write, read, module in writers
    ]


def _report(name, rivals):
    ours, *others = best_times(*rivals)
    ratios = [other / ours for other in others]
    row(name, duration(ours), *map(ratio, ratios))
    return ratios


def _table(rivals_for):
    columns = zip(
        *[_report(name, rivals_for(items)) for name, items in workloads.CORE.items()], strict=True
    )
    row("**Geometric mean**", "", *(f"**{ratio(geometric_mean(column))}**" for column in columns))
    _report(f"Captured traffic, {len(workloads.CAPTURED)} messages", rivals_for(workloads.CAPTURED))


def _refusing(read):
    with suppress(a2a_wire.DecodeError, InvalidParamsError):
        read()


def read():
    header("Workload", "Ours", "Official SDK", "`json_format`", "`protobuf-py`")
    _table(_reading)
    _report("snake_case message", _reading([("Message", workloads.SNAKE_CASE)]))
    late = workloads.task(100)
    late["history"][-1] = workloads.SNAKE_CASE
    _report("Task whose last message is snake_case", _reading([("Task", late)]))
    bad = _reading([("Message", workloads.message(messageId=""))])
    _report("Refusal (the last two accept it)", [partial(_refusing, read) for read in bad])


def write():
    header("Workload", "Ours", "`json_format`", "`protobuf-py`")
    _table(_writing)


def other_inputs():
    header("Input", "Read", "`protobuf-py`", "Write", "`protobuf-py`")
    for name, items in workloads.OTHER.items():
        cells = []
        for rivals in (_reading(items), _writing(items)):
            ours, theirs = best_times(rivals[0], rivals[-1])
            cells += [duration(ours), ratio(theirs / ours)]
        row(name, *cells)


def model_text():
    header("Text", "`from_json`", "`protobuf-py`", "`to_dict`", "`MessageToDict`")
    ratios = []
    for name, items in workloads.MODEL_TEXT.items():
        ours, *_, theirs = _reading(items)
        message = ours()
        to_dicts = (partial(f, message) for f in (a2a_wire.to_dict, json_format.MessageToDict))
        read, rivals, written, stock = best_times(ours, theirs, *to_dicts)
        ratios.append((rivals / read, stock / written))
        row(name, duration(read), ratio(rivals / read), duration(written), ratio(stock / written))
    means = [f"**{ratio(geometric_mean(column))}**" for column in zip(*ratios, strict=True)]
    row("**Geometric mean**", "", means[0], "", means[1])


def pydantic_field():
    """Here a ratio is a cost: the time of a model with one field, over the bare codec's."""
    header("Workload", "From JSON", "From a dict", "To JSON", "To a dict")
    model = create_model("Job", message=(ProtoJSON[a2a_wire.Message], ...))
    small = {"Small message": workloads.CORE["Small message"]}
    for name, items in (small | workloads.MODEL_TEXT).items():
        ((text, cls),), tree = _inputs(items, a2a_wire), items[0][1]
        job = model(message=tree)
        times = best_times(
            partial(model.model_validate_json, b'{"message":' + text + b"}"),
            partial(a2a_wire.from_json, text, cls),
            partial(model.model_validate, {"message": tree}),
            partial(a2a_wire.from_dict, tree, cls),
            job.model_dump_json,
            partial(a2a_wire.to_json, job.message),
            job.model_dump,
            partial(a2a_wire.to_dict, job.message),
        )
        row(name, *(ratio(times[at] / times[at + 1]) for at in range(0, len(times), 2)))


def wrapper_alone():
    header("Workload", "Read", "Official SDK", "Write", "`json_format`")
    with codec_paths.wrapper_alone():
        for name, items in workloads.CORE.items():
            cells = []
            for rivals in (_reading(items), _writing(items)):
                ours, theirs = best_times(*rivals[:2])
                cells += [duration(ours), ratio(theirs / ours)]
            row(name, *cells)


def users_messages():
    header("A user's message", "Read", "`json_format`", "Write", "`json_format`")
    for name, tree in workloads.USERS.items():
        text = json.dumps(tree).encode()
        message = a2a_wire.from_json(text, Every)
        read, bare, write, printed = best_times(
            partial(a2a_wire.from_json, text, Every),
            partial(bare_read, text, Every),
            partial(a2a_wire.to_json, message),
            partial(json_format.MessageToJson, message, indent=None),
        )
        row(name, duration(read), ratio(bare / read), duration(write), ratio(printed / write))
