import js from "@eslint/js";

export default [
    js.configs.recommended,
    {
        rules: {
            "eqeqeq": "error",
            "max-len": ["error", 120],
            "prefer-const": "error",
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
                    property,
                    message: "Names from the JVM must stay text.",
                })),
            ],
        },
    },
    // The type checker knows the browser's globals.
    { files: ["src/**"], rules: { "no-undef": "off" } },
];
