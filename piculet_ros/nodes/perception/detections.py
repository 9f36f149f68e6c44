"""Facts as vision_msgs, for consumers that know nothing of Piculet. Needs that package."""

from __future__ import annotations

from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from piculet_ros.nodes.messages import write_stamp
from piculet_ros.scene.boxes import centre, size_wh
from piculet_ros.scene.facts import SceneFacts

__all__ = ["Detection2DArray", "write_detections"]


def write_detections(facts: SceneFacts) -> Detection2DArray:
    header = Header(stamp=write_stamp(facts.stamp_ns), frame_id=facts.frame_id)
    message = Detection2DArray(header=header)
    for found in facts.objects:
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = found.label, float(found.score)
        track = "" if found.track_id is None else str(found.track_id)
        detection = Detection2D(header=header, results=[result], id=track)
        box, middle = detection.bbox, detection.bbox.center.position
        middle.x, middle.y = map(float, centre(found.box_xyxy))
        box.size_x, box.size_y = map(float, size_wh(found.box_xyxy))
        message.detections.append(detection)
    return message
