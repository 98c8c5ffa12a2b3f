// Adds search, filters, links and copy buttons to a page that also reads without them.

import { loadReport } from "./data.js";
import { element } from "./dom.js";
import { Router } from "./links.js";
import { unfoldForPrint } from "./print.js";

const loaded = await loadReport();
const { dataset: findingsData } = element("#findings");
if (loaded.findings.length === Number(findingsData.total)) document.querySelector("#names")?.remove();
const router = new Router(loaded);
addEventListener("beforeprint", () => unfoldForPrint(router.listing));
findingsData.ready = "";
