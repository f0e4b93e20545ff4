import * as node from "bloomery/node";
import * as shared from "bloomery/shared";
import { main } from "./on-disk.js";
import { portable } from "./portable.js";

main({ ...portable, node, shared });
