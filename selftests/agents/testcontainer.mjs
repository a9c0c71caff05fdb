// Starts Redis with Testcontainers, and asks it for a pong. The container is left for Cordon to remove.
/* global console, process */
import { once } from "node:events";
import { connect } from "node:net";
import { GenericContainer } from "testcontainers";

const container = await new GenericContainer(process.argv[2]).withExposedPorts(6379).withStartupTimeout(300_000)
  .withCopyContentToContainer([{ content: "copied", target: "/tmp/note" }]).start();
const socket = connect(container.getMappedPort(6379), container.getHost());
socket.write("PING\r\n");
console.log(String(await once(socket, "data")), (await container.exec(["cat", "/tmp/note"])).output);
socket.destroy();
