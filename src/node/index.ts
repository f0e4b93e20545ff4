export { addFile } from "./add-file.js";
export { loadFile } from "./load-file.js";
export { saveFile } from "./save-file.js";
