"""The part of hub.py that plays GitHub and GitLab: git itself, large files, and what gh asks of GraphQL.

What it was asked to change is written to forge.log.
"""
import json
import os
import re
import subprocess

REPOSITORY = {"id": "R1", "name": "app", "owner": {"login": "acme"}, "viewerPermission": "WRITE",
              "hasIssuesEnabled": True,
              "defaultBranchRef": {"name": "main"}, "mergeCommitAllowed": True}
PULL_REQUEST = {"id": "P1", "number": 1, "url": "https://github.com/acme/app/pull/1", "state": "OPEN", "title": "Fix",
                "baseRefName": "main", "headRefName": "fix", "mergeStateStatus": "CLEAN"}
MUTATIONS = {"createPullRequest": {"pullRequest": PULL_REQUEST}, "mergePullRequest": {"clientMutationId": ""},
             "addComment": {"commentEdge": {"node": {"url": PULL_REQUEST["url"] + "#comment"}}}}


def note(*words):
    with open("forge.log", "a") as log:
        print(*words, file=log)


class Forge:
    def reply_json(self, value, kind="application/json"):
        self.reply(json.dumps(value).encode(), Content_Type=kind)

    def private_graphql(self):
        query = json.loads(self.body)["query"]
        for name, result in MUTATIONS.items():
            if name + "(" in query:
                note(name)
                return self.reply_json({"data": {name: result}})
        if "__type" in query:
            return self.reply_json({"data": {}})
        if "viewer {" in query or "viewer{" in query:
            return self.reply_json({"data": {"viewer": {"login": "ana"}, "repo_000": REPOSITORY}})
        listed = [PULL_REQUEST] if "PullRequestList" in query else []
        lists = {"pullRequests": {"nodes": listed, "totalCount": len(listed)}, "pullRequest": PULL_REQUEST}
        self.reply_json({"data": {"repository": {**REPOSITORY, **lists}}})

    def private_api(self):
        if self.rest == "graphql":
            return self.private_graphql()
        note(self.command, self.rest, self.body.decode())
        self.reply_json({})

    def serve_large_files(self, repository, rest):
        path = f"{repository}/large-{rest.rpartition('/')[2]}"
        if rest == "objects/batch":
            batch = json.loads(self.body)
            address = f"https://{self.headers['Host']}/{repository}/info/lfs/objects/"
            objects = [{**one, "actions": {batch["operation"]: {"href": address + one["oid"]}}}
                       for one in batch["objects"]]
            self.reply_json({"objects": objects}, "application/vnd.git-lfs+json")
        elif rest == "locks/verify":
            self.reply_json({"ours": [], "theirs": []}, "application/vnd.git-lfs+json")
        elif self.command == "PUT":
            with open(path, "wb") as file:
                file.write(self.body)
            note("upload")
            self.reply(b"")
        else:
            with open(path, "rb") as file:
                self.reply(file.read())

    def private_acme(self):
        path, _, query = self.path.partition("?")
        if large := re.fullmatch("/(.*)/info/lfs/(.*)", path):
            return self.serve_large_files(*large.groups())
        variables = {"GIT_PROJECT_ROOT": os.getcwd(), "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "ana",
                     "PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command,
                     "PATH": os.environ["PATH"], "CONTENT_TYPE": self.headers["Content-Type"] or "",
                     "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or ""}
        output = subprocess.run(["git", "http-backend"], input=self.body, env=variables, stdout=subprocess.PIPE).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        self.reply(body, **dict(line.split(": ") for line in head.decode().split("\r\n")))

    def count_push(self):
        self.reply(f"{sum(map(len, self.read_parts()))}\n".encode())
