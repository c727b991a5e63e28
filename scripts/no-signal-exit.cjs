// Takes the place of signal-exit in the library, which leaves the process and its signals to its host.
const onExit = () => () => {};

// Version 3 exports the function itself, and version 4 exports it by name.
module.exports = Object.assign(onExit, { onExit });
