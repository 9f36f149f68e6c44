"""One ONNX model on TensorRT, ONNX Runtime or OpenVINO. Start at `session.load`."""
