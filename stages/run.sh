# Run a stage with the workspace's Python, whether or not its environment is activated.
for python in "$(cat .shelfwise/python 2>/dev/null)" .venv/bin/python "$(command -v python3)"; do
  [ -x "$python" ] && break
done
export PYTHONHASHSEED=0 PYTHONUNBUFFERED=1 KERAS_BACKEND=tensorflow
exec "$python" -m "stages.$1"
