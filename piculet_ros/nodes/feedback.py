"""Give feedback to a running graph."""

from __future__ import annotations

from piculet_msgs.srv import Feedback
from piculet_ros.errors import PiculetError
from piculet_ros.nodes.client import Client, sendable

SERVICE = "feedback"
REPLY_S = 30.0


def give_feedback(client: Client, answer_id: str, rating: int, correction: str) -> None:
    """Returns once the running graph has stored it."""
    service = client.in_turn(lambda: client.node.create_client(Feedback, SERVICE))
    name = client.node.resolve_service_name(SERVICE)
    request = Feedback.Request(
        answer_id=sendable(answer_id), rating=rating, correction=sendable(correction)
    )
    try:
        client.find(name, service.service_is_ready)
        reply = client.in_turn(lambda: service.call_async(request))
        if not client.wait(reply.done, REPLY_S):
            raise PiculetError(f"{name} did not reply, so the feedback may not be stored")
    finally:
        client.in_turn(lambda: client.node.destroy_client(service))
    if reply.result().error_code:
        raise PiculetError(reply.result().error_msg)
