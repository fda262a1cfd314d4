"""The scripted server, with the provider's Files and Batch APIs."""

import json

from tools.scripted_server import Call, Raw, ScriptedServer, api_error


class BatchServer(ScriptedServer):
    def __init__(self):
        super().__init__()
        self.files = {}
        self.deleted = set()
        self.batches = {}
        self.expires = lambda call: False
        self.on_create = lambda batch: None
        self.on_poll = lambda batch: None

    def route(self, method, path, data, headers):
        match method, path.partition("?")[0].split("/")[2:]:
            case "POST", ["files"]:
                return Raw(
                    {"id": self._keep([json.loads(x) for x in data.splitlines() if x.startswith(b'{"custom_id')])}
                )
            case "DELETE", ["files", name]:
                self.deleted.add(name)
                return Raw({"id": name, "deleted": True})
            case "GET", ["files", name, "content"] if name not in self.deleted:
                return Raw("".join(json.dumps(line) + "\n" for line in self.files[name]))
            case "POST", ["batches"]:
                batch = self._run(json.loads(data))
                return self.on_create(batch) or Raw(batch | {"status": "validating"})
            case "GET", ["batches"]:
                return Raw({"data": list(self.batches.values()), "has_more": False})
            case "GET", ["batches", name]:
                return self.on_poll(self.batches[name]) or Raw(self.batches[name])
            case "POST", ["responses"] | ["chat", "completions"]:
                return super().route(method, path, data, headers)
        return api_error(404, "not_found")

    def sizes(self):
        return [len(self.files[batch["input_file_id"]]) for batch in self.batches.values()]

    def _keep(self, lines):
        self.files[name := f"file-{len(self.files)}"] = lines
        return name if lines else None

    def _run(self, order):
        lines, output, errors, status = self.files[order["input_file_id"]], [], [], "completed"
        assert len({line["body"]["model"] for line in lines}) == 1
        assert {line["url"] for line in lines} == {order["endpoint"]}
        for line in reversed(lines):
            call, entry = (
                Call(line["url"], line["body"]),
                {"custom_id": line["custom_id"], "response": None, "error": None},
            )
            if self.expires(call):
                status = "expired"
                errors.append(entry | {"error": {"code": "batch_expired"}})
                continue
            raw = self.answer(call)
            (output if raw.status == 200 else errors).append(
                entry | {"response": {"status_code": raw.status, "body": raw.body}}
            )
        name = f"batch-{len(self.batches)}"
        files = {"output_file_id": self._keep(output), "error_file_id": self._keep(errors)}
        self.batches[name] = order | files | {"id": name, "status": status}
        return self.batches[name]
