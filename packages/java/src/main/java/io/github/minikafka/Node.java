package io.github.minikafka;

import static io.github.minikafka.Api.fields;

import io.github.minikafka.Reports.NodeStatus;

/** Breaks and mends one node. The verbs that break hit its broker, and spare its Raft voter. */
public final class Node {
  private final Api api;
  private final int id;
  private final boolean controller;

  Node(Api api, int id, boolean controller) {
    this.api = api;
    this.id = id;
    this.controller = controller;
  }

  /** The same node, with verbs that hit its Raft voter too. */
  public Node withController() {
    return new Node(api, id, true);
  }

  /** Crashes it. Its port refuses connections. */
  public NodeStatus kill() {
    return apply("kill");
  }

  /** Shuts it down cleanly. */
  public NodeStatus stop() {
    return apply("stop");
  }

  /** Freezes all its traffic. */
  public NodeStatus pause() {
    return apply("pause");
  }

  /** Cuts it off from the other nodes, while clients still reach it. */
  public NodeStatus isolate() {
    return apply("isolate");
  }

  /** Stalls its fetches from its leaders. */
  public NodeStatus lag() {
    return apply("lag");
  }

  /** Brings it back on its own port. */
  public NodeStatus start() {
    return apply("start");
  }

  /** Undoes pause. */
  public NodeStatus resume() {
    return apply("resume");
  }

  /** Undoes isolate, lag and pause. */
  public NodeStatus heal() {
    return apply("heal");
  }

  /** Changes the HOST:PORT that clients are given. */
  public NodeStatus advertise(String address) {
    return api.call(NodeStatus.class, "PUT /v1/nodes/{id}/advertised", fields("address", address), id);
  }

  private NodeStatus apply(String verb) {
    return api.call(NodeStatus.class, "POST /v1/nodes/{id}/{verb}", fields("controller", controller), id, verb);
  }
}
