// By default webpack numbers one module from its absolute path, and so builds other files in another folder.
module.exports = { optimization: { moduleIds: "natural", chunkIds: "natural" } };
