/** The API's page. "Try it out" starts with empty fields, and sends only those that are filled in. */

// Swagger UI would otherwise fill in "string" and 0, and send them as a board's name, line and scale.
function withUsablePresets(schema) {
  const bodies = Object.entries(schema.components.schemas).filter(([name]) => name.endsWith("Request"));
  for (const field of bodies.flatMap(([, body]) => Object.values(body.properties))) {
    const files = field.items?.format === "binary"; // one empty item shows as a button to choose a file
    field.example = files ? [""] : field.type === "array" ? [] : "";
  }
  // A usual page of findings is megabytes long, and showing it would freeze the browser.
  schema.paths["/api/v1/findings"].get.parameters.find(({ name }) => name === "limit").example = 1;
  return schema;
}

function withoutEmptyFields(request) {
  if (request.body instanceof FormData) {
    const filled = new FormData();
    for (const [name, value] of request.body) if (value !== "") filled.append(name, value);
    request.body = filled;
  }
  return request;
}

const page = document.getElementById("api");

// Swagger UI leaves its introduction outside every landmark, and skips a level of headings.
function fitIntoThePage() {
  for (const [part, ariaLabel] of [[".information-container", "About the API"], [".scheme-container", "Token"]]) {
    Object.assign(page.querySelector(part), { role: "region", ariaLabel });
  }
  for (const heading of page.querySelectorAll("h3, h4")) heading.ariaLevel = "2";
  page.removeAttribute("aria-busy");
}

const dark = matchMedia("(prefers-color-scheme: dark)");
const followTheSystem = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followTheSystem);
followTheSystem();

fetch(page.dataset.schema)
  .then((response) => response.json())
  .then((schema) =>
    SwaggerUIBundle({
      spec: withUsablePresets(schema),
      dom_id: "#api",
      onComplete: () => setTimeout(fitIntoThePage),
      requestInterceptor: withoutEmptyFields,
      syntaxHighlight: false, // it takes seconds for one board's findings
      validatorUrl: null, // or the page would show the schema to an outside host
    }),
  );
