"""Running ONNX graphs."""

import os

from lettertag.arrays import Array


class Graph:
    """One graph on one thread. Callers bring their own threads, which also keeps forks safe."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime  # Most models never need it.

        # ORT_DISABLE_TELEMETRY does not reach Windows' TraceLogging, or a library imported earlier.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It plans anew for every shape, and ours always vary.
        options.log_severity_level = 4
        # A graph may name files that hold its weights. Under this folder, none can exist.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.outputs = [node.name for node in self._session.get_outputs()]

    def run(self, output: str, **inputs: Array) -> Array:
        """Inputs that the graph does not use, as `chars` in a word-only model, are left out."""
        try:
            result: Array = self._session.run([output], {n: inputs[n] for n in self._inputs})[0]
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ValueError(error) from error
        return result
