"""Runs Python programs in forks of a process that has imported TensorFlow, which saves seconds for each.

python warm.py SOCKET                          # the server; it ends when its standard input does
python -S warm.py SOCKET -m MODULE ARGUMENTS   # or -c PROGRAM
"""

import json
import os
import socket
import sys


def ask(path, arguments):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(path)
        socket.send_fds(server, [json.dumps([os.getcwd(), arguments]).encode()], [0, 1, 2])  # noqa: PTH109
        return int(server.recv(16))


def serve(path):
    """Returns only in a fork, with the program's arguments."""
    import select

    from sparring.assembly.runtime import start_tensorflow

    start_tensorflow()
    import sparring.assembly.learner  # noqa: F401

    with socket.create_server(path, family=socket.AF_UNIX) as listener:
        print("ready", flush=True)
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as client:
                if os.fork():
                    continue
                message, streams, *_ = socket.recv_fds(client, 1 << 16, 3)
                if program := os.fork():
                    client.send(str(os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])).encode())
                    os._exit(0)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            folder, arguments = json.loads(message)
            os.chdir(folder)
            sys.path[0] = folder
            return arguments
    sys.exit()


if __name__ == "__main__":
    if sys.argv[2:]:
        sys.exit(ask(sys.argv[1], sys.argv[2:]))
    import runpy

    kind, *sys.argv = serve(sys.argv[1])
    if kind == "-m":
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        exec(sys.argv[0], {"__name__": "__main__"})
