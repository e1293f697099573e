"""A small OpenML server on loopback, which can be told to misbehave."""

import contextlib
import gzip
import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

ROWS = 24
HEADER = """@relation flowers
@attribute serial numeric
@attribute note numeric
@attribute length numeric
@attribute colour {red,blue}
@attribute class {no,yes}
@data
"""


def make_flowers_arff(unlabelled=()):
    """Row i has the length i + 0.5, so that a test can tell which row it holds."""
    labels = ["?" if i in unlabelled else ("no", "yes")[i % 2] for i in range(ROWS)]
    colours = ["red", "blue", "blue"] * ROWS
    return HEADER + "".join(
        f"{i % 5},{i % 3},{i}.5,{colours[i]},{labels[i]}\n" for i in range(ROWS)
    )


def get_test_rows(fold):
    return [i for i in range(ROWS) if i // 2 % 3 == fold]


def make_splits_arff(pairs=None):
    """The splits file for pairs of training and test rows; by default, three folds."""
    pairs = pairs or [
        (set(range(ROWS)) - set(get_test_rows(i)), get_test_rows(i)) for i in range(3)
    ]
    kinds = "@attribute type {TRAIN,TEST}\n"
    numbers = "".join(f"@attribute {name} numeric\n" for name in ("rowid", "repeat", "fold"))
    rows = (
        f"{kind},{i},0,{fold}\n"
        for fold, pair in enumerate(pairs)
        for kind, part in zip(("TRAIN", "TEST"), pair, strict=True)
        for i in part
    )
    return f"@relation splits\n{kinds}{numbers}@data\n{''.join(rows)}"


def format_xml_tags(**fields):
    return "".join(f"<oml:{key}>{value}</oml:{key}>" for key, value in fields.items())


def format_xml_document(root, body):
    return f'<oml:{root} xmlns:oml="http://openml.org/openml">{body}</oml:{root}>'


class MockOpenML(ThreadingHTTPServer):
    """Datasets 1 and 2 are versions of `flowers`, tasks 11 and 12 use them, and suite 7 has both.

    `faults` maps a pattern of paths to a fault, or to a list of faults for successive requests.
    A fault is stall, trickle, cut, truncate, reset, garble, 107, an HTTP status, or a pair of a
    status and response headers. Paths that match a pattern in `private` need its API key.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/api/v1/xml"
        self.pages, self.faults, self.requests = {}, {}, []
        self.private, self.urls, self.compresses = {}, [], False
        self.closing = threading.Event()
        for number, unlabelled in ((1, ()), (2, (0, 7))):
            flags = {"row_id_attribute": "serial", "ignore_attribute": "note,absent"}
            self.add_dataset(number, make_flowers_arff(unlabelled), version=number, **flags)
            self.add_task(10 + number, number)
        self.add_suite(7, [11, 12])

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def add_dataset(self, number, arff, **given):
        fields = {
            "id": number,
            "name": "flowers",
            "version": 1,
            "description": "Flowers",
            "format": "ARFF",
            "url": f"{self.origin}/download/{number}",
            "default_target_attribute": "class",
            "md5_checksum": hashlib.md5(arff.encode()).hexdigest(),
        } | given
        self.pages[f"/download/{number}"] = arff
        self.pages[f"data/{number}"] = format_xml_document(
            "data_set_description", format_xml_tags(**fields)
        )
        feature = format_xml_tags(
            feature=format_xml_tags(index=0, name="class", data_type="nominal", nominal_value="no")
        )
        self.pages[f"data/features/{number}"] = format_xml_document("data_features", feature)
        entry = format_xml_tags(
            did=number, name=fields["name"], version=fields["version"], status="active"
        )
        listing = format_xml_document("data", format_xml_tags(dataset=entry))
        name = f"data/list/data_name/{fields['name']}"
        self.pages[f"{name}/data_version/{fields['version']}"] = listing
        self.pages.setdefault(name, listing)

    def add_task(self, number, dataset, kind=1):
        source = format_xml_tags(
            data_set=format_xml_tags(data_set_id=dataset, target_feature="class")
        )
        procedure = format_xml_tags(
            id=1, type="crossvalidation", data_splits_url=f"{self.origin}/splits"
        )
        for name, value in (("number_repeats", 1), ("number_folds", 3)):
            procedure += f'<oml:parameter name="{name}">{value}</oml:parameter>'
        inputs = {
            "source_data": source,
            "estimation_procedure": format_xml_tags(estimation_procedure=procedure),
        }
        body = format_xml_tags(task_id=number, task_type_id=kind, task_type=f"Kind {kind}")
        body += "".join(f'<oml:input name="{k}">{v}</oml:input>' for k, v in inputs.items())
        self.pages |= {
            f"task/{number}": format_xml_document("task", body),
            "/splits": make_splits_arff(),
        }

    def add_suite(self, number, tasks):
        about = format_xml_tags(
            id=number, main_entity_type="task", name="Garden", description="Garden"
        )
        about += format_xml_tags(status="active", creation_date="2020-01-01T00:00:00", creator=1)
        about += format_xml_tags(
            data=format_xml_tags(data_id=1),
            tasks="".join(format_xml_tags(task_id=task) for task in tasks),
        )
        self.pages[f"study/{number}"] = self.pages["study/garden"] = format_xml_document(
            "study", about
        )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        path = self.path.split("?")[0].removeprefix("/api/v1/xml/")
        path = re.sub(r"/(limit|offset|status)/\w+", "", path)
        server.requests.append(path)
        server.urls.append(self.path)
        fault, headers = find_match(server.faults, path), {}
        if isinstance(fault, list):
            fault = fault.pop(0) if fault else None
        if isinstance(fault, tuple):
            fault, headers = fault
        if fault == "stall":
            server.closing.wait()
        if fault in ("stall", "reset"):
            return
        status, page = self.get_page(path, fault)
        body = page if isinstance(page, bytes) else page.encode()
        if fault == "truncate":
            body = body[: body.rfind(b"\n", 0, -1) + 1]
        if server.compresses:
            body, headers = gzip.compress(body), headers | {"Content-Encoding": "gzip"}
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        with contextlib.suppress(OSError):
            while fault == "trickle" and body and not server.closing.wait(0.05):
                self.wfile.write(body[:1])
                body = body[1:]
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def get_page(self, path, fault):
        if fault == 107:
            return build_error(107, "Database connection error")
        if fault == "garble" or isinstance(fault, int):
            return 200 if fault == "garble" else fault, "<html>Back soon<br></html>"
        given_key = parse_qs(urlsplit(self.path).query).get("api_key", [None])[0]
        if find_match(self.server.private, path) not in (None, given_key):
            return build_error(103 if given_key else 112, f"No access with the key {given_key}")
        if (page := self.server.pages.get(path)) is not None:
            return 200, page
        codes = {"^data/list": 372, "^task": 151, "^study": 601}
        return build_error(find_match(codes, path) or 111, "Unknown")

    def log_message(self, *_):
        pass


def find_match(by_pattern, path):
    return next((value for pattern, value in by_pattern.items() if re.search(pattern, path)), None)


def build_error(code, message):
    return 412, format_xml_document("error", format_xml_tags(code=code, message=message))
