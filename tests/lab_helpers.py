"""Using the lab as its page does, but without a browser."""

import json

from bellgym.lab.session import Session


class Page:
    """One view, through the messages that the page exchanges with it.

    Attributes:
        view: The Python side.
        shown: The latest frame, scene, controls and so on.
    """

    def __init__(self, name, setup=None, code=""):
        self.name, self.messages, self.shown = name, [], {}
        self.session = Session(lambda text: self.messages.append(json.loads(text)))
        self.do("open", code=code)
        self.view = self.session.views[name]
        if setup is not None:
            self.view.apply(setup, afresh=True)
            self.do("restart")

    def ask(self, action, **arguments):
        request = {"view": self.name, "action": action, "arguments": arguments}
        self.session.receive(json.dumps(request))
        return self.messages[-1]

    def do(self, action, **arguments):
        reply = self.ask(action, **arguments)
        assert "error" not in reply, reply["error"]
        self.shown |= reply
        return reply

    def set(self, key, value):
        return self.do("set", key=key, value=value)

    def refusal(self, action, **arguments):
        before = dict(self.view.setup)
        message = self.ask(action, **arguments)["error"]
        assert self.view.setup == before
        assert "Something went wrong" not in message
        return message

    def run_python(self):
        """The variables that the copied program leaves."""
        variables = {}
        exec(self.do("as_python")["result"], variables)
        return variables
